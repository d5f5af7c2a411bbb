// Checks against data in the layout of the reference corpus: all of it, or the subset in fixtures/.
#pragma once

#include "tests/support/files.hpp"

namespace wai::test {

// Each checks what it finds, and gives the count.

// Every line of ops-conformance/*/*.jsonl against the same line of expected/.
std::size_t check_vector_certificates(const Path& corpus);
// Every X.whg1 with its X.cert.json, and every folder with its expected.cert.json. A graph named
// refused-* must be refused.
std::size_t check_model_certificates(const Path& folder);
// Every set in the folder must be refused for the reason in its name.
std::size_t check_refused_sets(const Path& folder);
// Every role graph that the index names must be what --emit-graphs writes for its set.
std::size_t check_emitted_graphs(const Path& corpus);

}  // namespace wai::test
