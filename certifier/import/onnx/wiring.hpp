// What the file says of a name, apart from its value: who reads it, and its declared shape.
#pragma once

#include <set>

#include "certifier/import/onnx/file.hpp"

namespace wai::onnx {

class Wiring {
 public:
  explicit Wiring(const File& file);

  bool is_output(NameId name) const { return uses_[name].is_output; }
  bool has_one_use(NameId name) const {
    return !is_output(name) && uses_[name].readers.size() == 1;
  }
  // Every way from it leads to a QuantizeLinear, through nothing but Relu and Clip.
  bool is_quantised(NameId name) const { return uses_[name].is_quantised; }
  // Nothing follows it that would keep a softmax from being a tail.
  bool ends_the_model(NameId name) const { return uses_[name].ends_the_model; }
  // The QuantizeLinears that read it, if nothing else does, moves and Shape aside.
  std::vector<const Node*> quantisers_of(NameId input) const;

  // Nothing if a dimension is open, but for a first one that is the batch of an input.
  std::optional<Shape> declared_shape(NameId name) const;

 private:
  struct Uses {
    std::vector<std::pair<const Node*, std::size_t>> readers{};  // each with its input's position
    bool is_output = false;
    bool is_quantised = true;
    bool ends_the_model = true;
  };

  const File& file_;
  Table<NameId, Uses> uses_;
  std::set<std::string_view> batch_names_;
};

// Whether some operator quantises, or computes with, more than constants.
bool has_quantised_activations(const File& file);

}  // namespace wai::onnx
