// The kinds of finding that `conformance` reports, besides those of claims.hpp.
#pragma once

#include "report/report.hpp"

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
constexpr report::Rule stage_rule{"stage-vectors",
                                  "Stage vectors lie outside the bounds pass and are not run."};

}  // namespace wai::certifier::conformance
