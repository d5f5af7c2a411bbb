// Options and output that several commands share.
#pragma once

#include "bounds/profile.hpp"
#include "certifier/cli/command.hpp"
#include "certifier/files/read.hpp"
#include "certifier/set.hpp"

namespace wai::cli {

inline const Option output_option{
    "--output", "-o", "FILE", "Write to FILE, whole or not at all, in place of standard output"};
inline const Option require_option{"--require",
                                   "",
                                   "PROFILE",
                                   "The profile that must be met (default: acc64)",
                                   {"acc32", "acc64"}};
inline const Option capability_option{
    "--capability", "", "NAME", "The capability of a lone .whm, .wam, .wmb or int_synth.json"};
inline const Option listing_option{
    "--listing",
    "",
    "STYLE",
    "The listing behind the digest of a set with several members, unless "
    "it claims one (default: space)",
    {"space", "sha256sum"}};

constexpr std::string_view model_help =
    "A set.json, a folder that holds one, a WHG1 file, or - for standard input";

bounds::Profile required_profile(const Arguments& arguments);
certifier::Listing chosen_listing(const Arguments& arguments);

// The first operand, and its --capability, as they would stand in a command to run next.
std::string model_words(const Arguments& arguments);

// Whether what write_output() writes goes to a terminal.
bool output_is_terminal(const Arguments& arguments);

// To the file of --output, or else to standard output.
void write_output(const Arguments& arguments, std::string_view text,
                  const certifier::ModelFiles& inputs);

// One line to standard error, made printable first.
void print_message(std::string_view line);

}  // namespace wai::cli
