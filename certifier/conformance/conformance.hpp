// conformance/ runs the standard's vectors on this implementation; start at conformance.cpp, which
// finds the files. vector_file.hpp reads one line by line, and vector.hpp judges one vector. Its
// answer is a value (answer.hpp), which is compared with the vector's and, for --write, put in its
// place (canonical.hpp, written_folder.hpp). index.hpp judges a folder's index and the vectors that
// must agree with it.
#pragma once

#include "certifier/system/files.hpp"
#include "report/report.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::certifier::conformance {

constexpr report::Rule vectors_rule{"vectors", "A file's vectors agree with this implementation."};
constexpr report::Rule input_rule{"conformance-input",
                                  "Each file, vector and index entry can be read and run."};
constexpr report::Rule canonical_rule{"vector-canonical",
                                      "Each line is canonical JSON in UTF-8, ended by LF."};
constexpr report::Rule load_rule{"vector-load", "A vector's graph loads or is refused as it says."};
constexpr report::Rule profiles_rule{"vector-profiles",
                                     "A vector's graph meets just the profiles that it lists."};
constexpr report::Rule decode_rule{"vector-decode",
                                   "Each decode gives the outputs or the refusal that it expects."};
constexpr report::Rule lowering_rule{
    "vector-lowering", "The lower_* vectors hold the lowered graph of each synthetic role."};
constexpr report::Rule index_rule{"index-claims",
                                  "Each index entry claims its set's digest and role graphs."};
constexpr report::Rule stage_rule{
    "stage-vectors",
    "Each stage operator gives the result or the refusal that its vector expects."};

struct Options {
  bool skip_stage = false;
  std::optional<Path> root{};  // that an index's paths start from, and may not leave
  whg1::Cost limit = whg1::default_cost_limit;
  std::optional<Path> write_to{};  // a new or empty folder
};

// Whatever cannot be read becomes a finding, and the rest is still judged. Throws a Refusal if
// `write_to` cannot be written.
report::Report judge(std::span<const std::string> paths, const Options& options, Files& files);

}  // namespace wai::certifier::conformance
