#include "certifier/run/trace.hpp"

namespace wai::certifier {
namespace {

using bounds::Interval;

Range range_of(const whg1::Tensor& tensor) {
  const auto [lo, hi] = std::ranges::minmax(tensor.data);
  return {lo, hi};
}

}  // namespace

void Trace::begin_node(NodeId /*node*/, std::span<const whg1::Tensor* const> /*inputs*/) {
  nodes_.emplace_back();
}

void Trace::intermediate(whg1::Key key, std::uint32_t /*channel*/, Int128 value) {
  std::vector<Reach>& seen = nodes_.back().intermediates;
  auto reach = std::ranges::lower_bound(seen, key, {}, &Reach::key);
  if (reach == seen.end() || reach->key != key) reach = seen.insert(reach, {key, value, value});
  reach->lo = std::min(reach->lo, value);
  reach->hi = std::max(reach->hi, value);
}

void Trace::result(TensorId tensor, const whg1::Tensor& values) {
  nodes_.back().outputs.push_back({tensor, range_of(values)});
}

void Trace::stored(TensorId tensor, const whg1::Tensor& values) {
  if (nodes_.empty()) return;  // a graph input
  for (Output& output : nodes_.back().outputs) {
    if (output.tensor == tensor) output.stored = range_of(values);
  }
}

void Trace::write(report::JsonWriter& json) const {
  json.begin_array();
  for (NodeId id; id < nodes_.end_id(); ++id.value) {
    json.begin_object().key("index").number(id.value).key("intermediates").begin_object();
    for (const Reach& reach : nodes_[id].intermediates) {
      json.key(name_of(reach.key)).interval({reach.lo, reach.hi});
    }
    const whg1::Node& node = graph_.nodes[id];
    json.end_object().key("op").string(name_of(node.op));
    if (node.origin) json.origin(node.origin->op.get());
    json.key("out").begin_array();
    for (const Output& output : nodes_[id].outputs) {
      json.begin_object();
      if (output.stored) json.interval_members(Interval::of(*output.stored));
      json.key("result").interval(Interval::of(output.result));
      json.key("tensor").number(output.tensor.value).end_object();
    }
    json.end_array().end_object();
  }
  json.end_array();
}

}  // namespace wai::certifier
