// Decides a target's conditions from every value that a graph really computes, by trying every
// rewrite on those values. It shares nothing with the audit but the parsed target.
#pragma once

#include "certifier/target/target.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::test {

struct Truth {
  bool with_least_offset = false;  // the offset that the real activations need
  bool with_some_offset = false;   // a proof's wider interval may need a larger one
};

// For a sized graph of small_network(), and a target that states all that it needs.
Table<NodeId, Truth> truth_of(const whg1::LoadedGraph& loaded, const audit::Target& target);

}  // namespace wai::test
