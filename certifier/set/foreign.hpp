// What an importer makes of a file of another format: a graph, where the model's own tensors lie in
// it, and what it leaves out.
#pragma once

#include <future>
#include <map>

#include "whg1/eval/decoder.hpp"
#include "whg1/load.hpp"

namespace wai::certifier {

// A tensor in the model's own shape.
struct Array {
  whg1::Shape shape{};
  std::vector<std::int64_t> data{};
  std::optional<std::string> name{};  // of a foreign model's output
};

// A stored integer q stands for scale * (q - zero_point).
struct Quantisation {
  float scale = 1;
  std::int64_t zero_point = 0;

  bool operator==(const Quantisation&) const = default;
  double real_of(std::int64_t stored) const {
    return double{scale} * (static_cast<double>(stored) - static_cast<double>(zero_point));
  }
};

struct ForeignInput {
  whg1::Shape shape;
  Range range;  // of its stored integers
  // The elements that the model's own runtime takes, as NumPy names them; empty if we do not know.
  std::string_view runtime_type;
  std::optional<Quantisation> float_end{};
  // Each element's index in its input of the graph. It is worked out when first asked for, and is
  // not valid if the graph has no input for it.
  std::shared_future<std::vector<std::size_t>> places{};
};

struct ForeignOutput {
  using Results = std::map<TensorId, const whg1::Tensor*>;

  std::string name;
  std::vector<TensorId> tensors;  // outputs of the graph
  std::function<Array(const Results&)> read;
  Range range = any_int64;  // of its stored integers
};

// An operator that is not in the graph.
struct Omitted {
  enum class Kind : std::uint8_t { end, tail, cut };

  Kind kind;
  std::shared_ptr<const whg1::ForeignOperator> op;
  std::string reason{};  // for a cut
};

struct Omissions {
  std::vector<Omitted> operators{};
  std::vector<std::string> notes{};  // sentences on the rest of the file

  bool has_cut() const {
    return std::ranges::count(operators, Omitted::Kind::cut, &Omitted::kind) != 0;
  }
};

struct Foreign {
  whg1::LoadedGraph loaded;
  whg1::Pieces arrays;  // which the graph views, as it does the file
  // Both in the file's order. An output that only a cut gives is left out.
  std::vector<ForeignInput> inputs{};
  std::vector<ForeignOutput> outputs{};
  Omissions omissions{};
  std::string why_not_run{};  // whatever is left out; empty if it can be run
  bool is_onnx = false;  // so its pictures have their channels first, and `run` computes no tail
  bool has_float_steps = false;  // which the graph does in integers, and a runtime in its own way
};

}  // namespace wai::certifier
