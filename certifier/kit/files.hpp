// The files of a kit.
#pragma once

#include "certifier/kit/kit.hpp"
#include "certifier/run/npy.hpp"

namespace wai::kit {

// Of the model's own inputs and outputs, and of the graph's tensors.
struct Types {
  explicit Types(const Simulator& simulator);

  std::vector<certifier::ElementType> inputs;
  std::vector<certifier::ElementType> outputs;
  Table<TensorId, certifier::ElementType> tensors;
};

// One decode.
struct Vector {
  std::string name;
  std::string purpose;
  bool resets = true;  // the state before it
  certifier::Decode given{};
  std::vector<certifier::Array> outputs{};
  std::map<TensorId, certifier::Array> tensors{};  // with --layers
};

struct Contents {
  const Simulator& simulator;
  const Types& types;
  std::string model_sha256;
  std::vector<Vector> vectors;
};

std::vector<std::pair<std::string, certifier::SharedBlob>> files_of(const Contents& kit);
// vectors.h. It has no text of the model's.
std::string c_header(const Contents& kit);

constexpr std::string_view scope_title = "What is tested";
// Sentences on the operators of a foreign model that are not in its graph.
std::vector<std::string> scope_notes(const certifier::Role& role);

}  // namespace wai::kit
