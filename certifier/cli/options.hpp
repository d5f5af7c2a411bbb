// The options that several commands share, and what they lead to.
#pragma once

#include "bounds/profile.hpp"
#include "certifier/analysis/analysis.hpp"
#include "certifier/audit/witness.hpp"
#include "certifier/cli/command.hpp"
#include "certifier/disk/open.hpp"
#include "certifier/model/model.hpp"
#include "certifier/model/omissions.hpp"
#include "certifier/run/compare.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::cli {

// Throws a Refusal that names the option.
template <class Number>
Number number_in(const Option& option, const std::string& text);

// Naming a model

constexpr std::string_view model_help =
    "A .tflite or .onnx file, a WHG1 file, a set.json, a folder that holds one, or - for standard "
    "input";

inline const Option root_option{
    "--root", "DIR",
    "The folder that members and role graphs must lie under, and where an index's paths start; by "
    "default the Git work tree, or else the set's own folder"};
inline const Option capability_option{
    "--capability", "NAME", "The capability of a lone .whm, .wam, .wmb or int_synth.json"};
inline const Option leave_out_option{
    .name = "--leave-out",
    .value = "TYPE",
    .help =
        "Accept that a .tflite or .onnx model's operators of this type, if "
        "they cannot be imported, are not judged",
    .use = Option::Use::repeatable};
inline const Option listing_option{
    "--listing",
    "STYLE",
    "The listing behind the digest of a set with several members, unless it claims one",
    "space",
    {certifier::listing_names.begin(), certifier::listing_names.end() - 1}};
inline const Option require_option{"--require",
                                   "PROFILE",
                                   "The profile that must be met",
                                   "acc64",
                                   {bounds::profile_names.begin(), bounds::profile_names.end()}};

certifier::OpenedSet open_named_set(const certifier::NamedFile& file, const Arguments& arguments,
                                    certifier::Files& files);
// The first operand. It refuses one with a cut that is not left out, and prints any notes.
certifier::Model open_runnable_model(const Arguments& arguments, certifier::Files& files);
certifier::Listing chosen_listing(const Arguments& arguments);
bounds::Profile required_profile(const Arguments& arguments);
// A model, with the options that open it, as it would stand in a command to run next.
std::string model_words(const std::string& path, const Arguments& arguments);
void allow_one_standard_input(const std::vector<std::string>& paths);

// Refuses to write certificates where a gate could then approve itself.
void refuse_in_ci(std::string_view what);

// Output

inline const Option output_option{
    "--output", "FILE", "Write to FILE, whole or not at all; - is standard output", "-", {}, "-o"};

enum class ReportKind : std::uint8_t { findings, document };

Option format_option(ReportKind kind = ReportKind::findings);
// Refuses a folder that the option cannot fill, so that this is known before the work is done.
void require_new_or_empty(const certifier::Path& folder, const Option& option);
bool output_is_terminal(const Arguments& arguments);
// Renders by --format, writes by --output, and gives the outcome.
report::Outcome deliver(const report::Report& report, const Arguments& arguments,
                        const certifier::Files& files);
// The same to standard output, for a command whose -o names something else.
report::Outcome print_report(const report::Report& report, Arguments arguments,
                             const certifier::Files& files);
// One line to standard error, made printable first.
void print_message(std::string_view line);

// How much one decode may take

inline const Option max_operations_option{
    "--max-operations", "N", "The most operations of all the decodes in a list",
    bounds::Number(whg1::default_cost_limit.operations).decimal()};
inline const Option max_memory_option{
    "--max-memory", "BYTES", "The most memory for one decode's tensors",
    bounds::Number(whg1::default_cost_limit.peak_bytes).decimal()};
inline const Option max_output_option{
    "--max-output", "N", "The most output elements of one decode",
    bounds::Number(whg1::default_cost_limit.output_elements).decimal()};

whg1::Cost cost_limit(const Arguments& arguments);

// Comparing two models' outputs

inline const Option samples_option{
    .name = "--samples",
    .value = "FILE",
    .help = "Run both models on this input, as `run --input` reads it, and compare their outputs",
    .use = Option::Use::repeatable};
inline const Option samples_role_option{
    "--role", "ROLE", "Which graph the samples are for, of a set that has several"};

certifier::SampleFiles read_samples(const Arguments& arguments, certifier::Files& files);

// Proving and searching

inline const Option time_limit_option{
    "--time-limit", "SECONDS",
    "Stop proving and searching after this long, and report what is known", "60"};
inline const Option seed_option{"--seed", "N", "The seed of the search for inputs", "1"};

inline const Option input_range_option{
    .name = "--input-range",
    .value = "[K:]LO:HI",
    .help = "Consider only inputs in which data input K, by default 0, lies from LO to HI",
    .use = Option::Use::repeatable};

inline const Option no_rewrites_option{
    "--no-rewrites", "", "Ask whether the model runs as it stands, with no help from a compiler"};
inline const Option witness_option{"--witness-dir", "DIR",
                                   "Save each input that refutes the claim, for `run` to replay"};

audit::SaveWitness witness_saver(const Arguments& arguments, certifier::Files& files);

// The time counts from this call. A progress line on a terminal goes when the last copy does.
audit::Settings timed_settings(const Arguments& arguments);
// For the audits of `check` and `diff`, which may run side by side and need only an outcome. The
// time counts from each call of the result.
std::function<audit::Settings()> settings_of_each_audit(const Arguments& arguments);

}  // namespace wai::cli
