#include "tests/certifier/audit_witness.hpp"

#include <doctest/doctest.h>

namespace wai::test {
namespace {

// One node's values in the last decode, by a witness's keys.
class ValuesByKey final : public whg1::Observer {
 public:
  explicit ValuesByKey(NodeId node) : node_(node) {}

  void begin_node(NodeId id, std::span<const whg1::Tensor* const> inputs) override {
    now_ = id;
    if (id == node_) input = *inputs.front();
    add("activation", *inputs.front());
  }
  void intermediate(whg1::Key key, std::uint32_t /*channel*/, Int128 value) override {
    if (now_ == node_) values[std::string(name_of(key))].insert(value);
  }
  void result(TensorId /*tensor*/, const whg1::Tensor& tensor) override { add("result", tensor); }
  void stored(TensorId /*tensor*/, const whg1::Tensor& tensor) override { add("tensor", tensor); }

  std::map<std::string, std::set<Int128>> values;
  whg1::Tensor input;

 private:
  void add(const std::string& key, const whg1::Tensor& tensor) {
    if (now_ == node_) values[key].insert(tensor.data.begin(), tensor.data.end());
  }

  NodeId node_;
  NodeId now_;  // the graph's inputs count as the first node's
};

// One offset leads from the node's input to the activations of all the terms.
Int128 sum_of_listed(const bounds::SumSite& site, const whg1::Tensor& input) {
  std::set<Int128> offsets;
  Int128 sum = 0;
  for (const auto& [weight, activation, at, product] : site.listed) {
    offsets.insert(
        activation -
        (at ? input.data.at((at->channel * input.size.height + at->y) * input.size.width + at->x)
            : 0));
    sum += weight * activation;
  }
  REQUIRE(offsets.size() <= 1);
  return sum;
}

}  // namespace

void require_replays(const whg1::Graph& graph, NodeId node, const audit::Shown& shown) {
  const bounds::Observation& seen = shown.observation;
  INFO("witness of ", shown.key);
  ValuesByKey replayed(shown.node.value_or(node));
  try {
    whg1::Decoder(graph, whg1::default_cost_limit).decode(seen.trial->request(), replayed);
  } catch (const Refusal&) {
    REQUIRE(shown.key == "result");
  }
  if (shown.key == "partial" || shown.key == "offset.acc") {
    const Int128 listed = sum_of_listed(*seen.site, replayed.input);
    REQUIRE((seen.site->count > seen.site->listed.size() || listed == seen.value));
  } else {
    // The empty sum is a partial sum too.
    REQUIRE((replayed.values[shown.key].contains(seen.value) || (seen.site && seen.value == 0)));
  }
}

}  // namespace wai::test
