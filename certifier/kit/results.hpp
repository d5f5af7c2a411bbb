// A kit's vectors with what a board gave for them, and what is right.
#pragma once

#include "certifier/kit/files.hpp"
#include "certifier/run/compare.hpp"

namespace wai::kit {

struct Result {
  std::size_t output = 0;            // its position, unless it is
  std::optional<TensorId> tensor{};  // a layer's dump
  certifier::GivenArray given;
  certifier::Array right;

  bool differs() const { return given.data != right.data; }
  // A foreign model's output is not a tensor of its graph as it stands.
  std::optional<TensorId> tensor_in(const Simulator& simulator) const {
    return tensor || simulator.role().imported ? tensor : simulator.graph().outputs[output];
  }
};

struct TestedVector {
  std::string name;
  std::vector<Result> results{};
  std::vector<std::string> missing{};  // the paths of outputs
};

struct TestedSequence {
  Sequence decodes;
  std::vector<TestedVector> vectors;  // one for each decode
};

struct Results {
  std::vector<TestedSequence> sequences;
  Table<NodeId, Bits> sum_bits;  // the most that a partial sum of each node takes
};

// Each takes a manifest that is parsed, and throws a Refusal that names the file.

// The role that the kit is for.
const certifier::Role& role_of_kit(const certifier::File& manifest, const certifier::Model& model);
Results read_results(const Simulator& simulator, const certifier::File& manifest, const Folder& kit,
                     const Folder& results, const bounds::Effort& effort);

}  // namespace wai::kit
