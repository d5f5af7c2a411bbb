#include "certifier/run/run.hpp"

#include <fmt/format.h>

#include <set>

#include "certifier/run/foreign.hpp"
#include "certifier/run/npy.hpp"
#include "certifier/run/request.hpp"
#include "report/printable.hpp"
#include "report/spelling.hpp"
#include "report/verdict.hpp"
#include "whg1/eval/cost.hpp"
#include "whg1/fast/fast.hpp"

namespace wai::certifier {
namespace {

void add_decode(const json::Value& decode, RunInput& input) {
  if (!decode.is(json::Kind::object) || !decode.find("inputs")) {
    decode.refuse(R"(a decode is {"inputs": [{"shape": [...], "data": [...]}], "scalars": [...]})");
  }
  input.decodes.push_back(read_decode(decode, input.shapes));
  const auto graph = decode.find("graph");
  if (!graph) return;
  if (input.role && *input.role != graph->string()) {
    graph->refuse(fmt::format("an earlier decode is for the graph \"{}\"; one run has one graph",
                              report::shortened(*input.role)));
  }
  input.role = graph->string();
}

void add_decodes(const File& file, RunInput& input) {
  static constexpr std::array<std::string_view, 1> packed_keys{"data"};
  const auto document = read_json(file, packed_keys);
  const json::Value root = document->root();
  if (!root.is(json::Kind::array)) return add_decode(root, input);
  if (root.items().empty()) root.refuse("the list holds no decode, so there is nothing to run");
  for (const json::Value decode : root.items()) add_decode(decode, input);
}

}  // namespace

std::vector<bounds::Profile> require_runnable(const whg1::LoadedGraph& loaded) {
  using bounds::Profile;
  const bounds::GraphBounds bounded = bounds::bound_graph(loaded);
  // Declared ranges have 64 bits, so only a node can miss acc64.
  for (NodeId id; id < bounded.end_id(); ++id.value) {
    const auto misfit = bounds::misfit(bounded[id], Profile::acc64);
    if (!misfit) continue;
    throw Refusal(Code::model_mismatch, place_of(id, loaded.graph.nodes[id]),
                  report::describe(*misfit) + ". A graph that does not meet acc64 may not be run");
  }
  if (meets(loaded.graph, bounded, Profile::acc32)) return {Profile::acc32, Profile::acc64};
  return {Profile::acc64};
}

Table<TensorId, Range> tensor_ranges(const Role& role) {
  const whg1::LoadedGraph loaded = role.load();
  Table<TensorId, Range> ranges;
  for (const bounds::Interval& one : tensor_intervals(loaded.graph, bounds::bound_graph(loaded)))
    ranges.add(range_of(one));
  return ranges;
}

RunInput read_run_input(std::span<const File> files, const whg1::ScalarValues& scalars,
                        Shapes shapes) {
  RunInput input{files.front().name, shapes};
  Decode request{.scalars = scalars};
  for (const File& file : files) {
    try {
      if (file.kind() == FileKind::npy) {
        request.inputs.push_back(read_npy(file.blob->bytes(), shapes));
        continue;
      }
      refuse_foreign_file(file,
                          "an input is a .npy file of integers, as numpy.save writes it, or JSON");
      if (file.kind() != FileKind::json) {
        throw Refusal("it is neither a JSON object or list nor a NumPy .npy file");
      }
      if (files.size() > 1 || !scalars.empty()) {
        throw Refusal(
            "a JSON file holds whole decodes; --scalar and a second --input are for .npy");
      }
      add_decodes(file, input);
      return input;
    } catch (const Refusal& refusal) {
      throw refusal.in_file(file.name);
    }
  }
  if (files.size() > 1) input.name += " and the other inputs";
  input.decodes.push_back(std::move(request));
  return input;
}

const Role& chosen_role(const std::vector<Role>& roles, const std::optional<std::string>& asked,
                        const RunInput& input, const std::string& model) {
  if (asked && input.role && asked != input.role) {
    throw Refusal(fmt::format(R"(it is for the graph "{}", but --role names "{}")",
                              report::shortened(*input.role), *asked))
        .in_file(input.name);
  }
  const std::optional<std::string>& wanted = asked ? asked : input.role;
  std::vector<std::string_view> names;
  for (const Role& role : roles) {
    if (wanted ? role.name == *wanted : roles.size() == 1) return role;
    names.push_back(role.name);
  }
  throw Refusal(wanted ? fmt::format("it has no graph \"{}\"; its roles are: {}",
                                     report::shortened(*wanted), report::listed(names))
                       : fmt::format("it has several graphs; choose with --role one of: {}",
                                     report::listed(names)))
      .in_file(model);
}

Runner::Runner(const Role& role, const whg1::Cost& limit, ForEach for_each)
    : role_(role),
      foreign_(role.imported.get()),
      limit_(limit),
      decoder_(graph_, limit, whg1::fast::evaluator({std::move(for_each)})) {
  whg1::LoadedGraph loaded = role.load();
  try {
    require_runnable(loaded);
  } catch (const Refusal& refusal) {
    throw role.locate(refusal);
  }
  graph_ = before_cuts(std::move(loaded.graph));
  if (foreign_ == nullptr) return;
  const std::set known(graph_.outputs.begin(), graph_.outputs.end());
  for (const ForeignOutput& output : foreign_->outputs) {
    if (std::ranges::all_of(output.tensors,
                            [&](TensorId tensor) { return known.contains(tensor); }))
      foreign_outputs_.push_back(&output);
  }
}

whg1::Request Runner::request_for(const Decode& given) const {
  return foreign_ != nullptr ? certifier::request_for(*foreign_, given)
                             : certifier::request_for(given);
}

Decode Runner::decode_of(const whg1::Request& request) const {
  return foreign_ != nullptr ? certifier::decode_of(*foreign_, request)
                             : certifier::decode_of(request);
}

std::vector<Array> Runner::arrays_of(std::vector<whg1::Tensor> tensors) const {
  std::vector<Array> arrays;
  if (foreign_ == nullptr) {
    for (whg1::Tensor& tensor : tensors) arrays.push_back(array_of(std::move(tensor)));
    return arrays;
  }
  ForeignOutput::Results results;
  for (std::size_t k = 0; k < tensors.size(); ++k) results.emplace(graph_.outputs[k], &tensors[k]);
  for (const ForeignOutput* output : foreign_outputs_)
    arrays.emplace_back(output->read(results)).name = output->name;
  return arrays;
}

std::vector<Range> Runner::output_ranges() const {
  std::vector<Range> ranges;
  for (const ForeignOutput* output : foreign_outputs_) ranges.push_back(output->range);
  if (foreign_ != nullptr && std::ranges::count(ranges, any_int64) == 0) return ranges;
  const Table<TensorId, Range> tensors = tensor_ranges(role_);
  // A bare sum is an int32, unless it can pass that.
  for (std::size_t k = 0; k < foreign_outputs_.size(); ++k) {
    if (ranges[k] == any_int64 && !foreign_outputs_[k]->tensors.empty())
      ranges[k] = tensors[foreign_outputs_[k]->tensors.front()].joined({INT32_MIN, INT32_MAX});
  }
  if (foreign_ != nullptr) return ranges;
  for (const TensorId output : graph_.outputs) ranges.push_back(tensors[output]);
  return ranges;
}

void Runner::check_cost_of(const RunInput& input) const try {
  if (input.decodes.size() == 1) return;
  // Most lists have one size throughout.
  const Decode* planned = nullptr;
  UInt128 each = 0;
  whg1::Cost all;
  for (const Decode& decode : input.decodes) {
    try {
      if (planned == nullptr || decode.scalars != planned->scalars ||
          !std::ranges::equal(decode.inputs, planned->inputs, {}, &Array::shape, &Array::shape)) {
        each = cost_of(graph_, decoder_.plan_of(request_for(decode))).operations;
        planned = &decode;
      }
    } catch (const Refusal&) {
      continue;  // it is reported in its turn
    }
    all.operations += each;
  }
  check_cost(all, limit_, fmt::format("its {} decodes together need", input.decodes.size()));
} catch (const Refusal& refusal) {
  throw refusal.in_file(input.name);
}

Decoded Runner::decode(const RunInput& input, std::size_t index, whg1::Observer* observer) try {
  const whg1::Request request = request_for(input.decodes[index]);
  return {arrays_of(observer != nullptr ? decoder_.decode(request, *observer)
                                        : decoder_.decode(request))};
} catch (const Refusal& refusal) {
  const Refusal placed = refusal.within(fmt::format("decode {}", index)).in_file(input.name);
  if (!refusal.code) throw Refusal(placed);
  return {.refusal = placed};
}

}  // namespace wai::certifier
