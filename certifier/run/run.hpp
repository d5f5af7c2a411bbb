// run/ evaluates a graph on a user's inputs; start here. request.hpp and npy.hpp have the two forms
// that tensors come in, foreign.hpp puts a foreign model's into its graph, trace.hpp
// notes what each intermediate reached, and compare.hpp runs two models side by side.
#pragma once

#include "bounds/profile.hpp"
#include "certifier/run/request.hpp"
#include "certifier/run/trace.hpp"
#include "certifier/set/set.hpp"

namespace wai::certifier {

// Load step 8, which a graph must pass to be run. Gives the profiles that it meets, the stricter
// first. Throws a Refusal if the pass refuses it or it does not meet acc64.
std::vector<bounds::Profile> require_runnable(const whg1::LoadedGraph& loaded);

// The certified interval of each tensor of a role that may be run.
Table<TensorId, Range> tensor_ranges(const Role& role);

struct RunInput {
  std::string name;  // for messages
  Shapes shapes;
  std::vector<Decode> decodes{};
  std::optional<std::string> role{};  // that a witness names
};

// Each of these throws a Refusal that names the file.

// One JSON file with a decode or a list of them, or else one .npy file for each data input, which
// go with `scalars`.
RunInput read_run_input(std::span<const File> files, const whg1::ScalarValues& scalars,
                        Shapes shapes);

// The role that is asked for, or that the input names, or the only one.
const Role& chosen_role(const std::vector<Role>& roles, const std::optional<std::string>& asked,
                        const RunInput& input, const std::string& model);

struct Decoded {
  std::vector<Array> outputs{};
  std::optional<Refusal> refusal{};  // by the standard, so it has a code
};

// Runs decodes in order on one state. Of a foreign model it runs what depends on no cut.
class Runner {
 public:
  // The role must outlive it.
  Runner(const Role& role, const whg1::Cost& limit, ForEach for_each = one_by_one);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  const whg1::Graph& graph() const { return graph_; }
  std::size_t outputs() const {
    return foreign_ != nullptr ? foreign_outputs_.size() : graph_.outputs.size();
  }

  // Between the model's own inputs and those of its graph. The first throws a Refusal.
  whg1::Request request_for(const Decode& given) const;
  Decode decode_of(const whg1::Request& request) const;
  // The model's own outputs, from those of its graph.
  std::vector<Array> arrays_of(std::vector<whg1::Tensor> tensors) const;
  // Of each output: its certified interval, or the range of a foreign model's type.
  std::vector<Range> output_ranges() const;

  // Throws a Refusal if the decodes together need more operations than the limit.
  void check_cost_of(const RunInput& input) const;
  // A refusal of the standard's is a result. One of this program's limits is thrown.
  Decoded decode(const RunInput& input, std::size_t index, whg1::Observer* observer);

 private:
  const Role& role_;
  const Foreign* foreign_;
  whg1::Graph graph_;
  std::vector<const ForeignOutput*> foreign_outputs_;
  whg1::Cost limit_;
  whg1::Decoder decoder_;
};

}  // namespace wai::certifier
