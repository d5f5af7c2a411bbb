// What must be true of every model that has a certificate.
#include <random>

#include "certifier/certificate/certificate.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "whg1/fast/fast.hpp"
#include "whg1/writer.hpp"

namespace wai::fuzz {
namespace {

using whg1::Tensor;

class WithinBounds final : public whg1::Observer {
 public:
  WithinBounds(const whg1::Graph& graph, const bounds::GraphBounds& bounds)
      : bounds_(bounds), tensors_(tensor_intervals(graph, bounds)) {}

  void begin_node(NodeId node, std::span<const Tensor* const> /*inputs*/) override {
    node_ = &bounds_[node];
  }
  void intermediate(whg1::Key key, std::uint32_t /*channel*/, Int128 value) override {
    require(node_->intermediates.at(key).holds(value), "an intermediate stays inside its bounds");
  }
  void result(TensorId tensor, const Tensor& values) override {
    require_within(std::ranges::find(node_->outputs, tensor, &bounds::OutputBounds::tensor)->result,
                   values);
  }
  void stored(TensorId tensor, const Tensor& values) override {
    require_within(tensors_[tensor], values);
  }

 private:
  static void require_within(const bounds::Interval& interval, const Tensor& values) {
    const auto [least, greatest] = std::ranges::minmax(values.data);
    require(interval.holds(bounds::Interval{least, greatest}), "a tensor stays inside its bounds");
  }

  const bounds::GraphBounds& bounds_;
  Table<TensorId, bounds::Interval> tensors_;
  const bounds::NodeBounds* node_ = nullptr;
};

// Mostly an end of the range, where overflows are.
std::int64_t value_in(Range range, std::mt19937_64& random) {
  if (random() % 4 != 0) return random() % 2 == 0 ? range.lo : range.hi;
  return std::uniform_int_distribution(range.lo, range.hi)(random);
}

std::optional<whg1::Request> request_for(const whg1::Graph& graph, std::mt19937_64& random) {
  const auto side = static_cast<std::uint32_t>(1 + random() % 4);
  whg1::Request request;
  UInt128 elements = 0;
  for (const whg1::Input& input : graph.inputs) {
    if (input.kind != whg1::InputKind::data) continue;
    const whg1::TensorDecl& declared = graph.tensors[input.tensor];
    Tensor tensor{declared.channels, graph.sized() ? input.max_size : whg1::Size{side, side}};
    elements += UInt128{tensor.channels} * tensor.plane();
    if (elements > small_run.output_elements) return std::nullopt;
    tensor.data.resize(tensor.channels * tensor.plane());
    for (std::int64_t& value : tensor.data) value = value_in(declared.range, random);
    request.inputs.push_back(std::move(tensor));
  }
  for (const Range range : graph.scalars) {
    request.scalars.add(random() % 2 == 0 ? range.lo : value_in(range, random));
  }
  return request;
}

// Two decodes, so that the second sees the first one's state.
void test_runs(const whg1::LoadedGraph& loaded, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<whg1::Request> requests;
  for (int decode = 0; decode < 2; ++decode) {
    if (auto request = request_for(loaded.graph, random)) requests.push_back(std::move(*request));
  }
  test_decodes(loaded, requests);
}

void test_graph(const certifier::Role& role) {
  const whg1::LoadedGraph loaded = role.load_bytes();
  const std::vector<std::uint8_t> bytes = role.bytes.joined();
  require(whg1::write_graph(loaded.graph).equals(bytes),
          "an accepted graph writes back to the same bytes");
  test_runs(loaded, std::hash<std::string_view>()(text_of(bytes)));
  if (role.imported) test_runs(role.load(), 1);
}

void test_certificate(const report::Certificate& certificate) {
  const certifier::File file = member_of(canonical_text(certificate));
  require(certifier::differences_from(certificate, file).empty(),
          "a model's certificate passes the check");
  for (const report::Finding& finding : certifier::check_alone(file).findings) {
    // In a large graph the check may end at its limit, undetermined.
    require(finding.outcome != report::Outcome::fails,
            "a model's certificate does not contradict itself: " + finding.message);
  }
}

}  // namespace

void test_decodes(const whg1::LoadedGraph& loaded, std::span<const whg1::Request> requests) {
  const bounds::GraphBounds bounds = bounds::bound_graph(loaded);
  if (!meets(loaded.graph, bounds, bounds::Profile::acc64)) return;
  whg1::Decoder decoder(loaded.graph, small_run);
  whg1::Decoder fast(loaded.graph, small_run, whg1::fast::evaluator());
  WithinBounds observer(loaded.graph, bounds);
  for (const whg1::Request& request : requests) {
    const auto outputs_of = [](const auto& decode) -> std::vector<whg1::Tensor> {
      try {
        return decode();
      } catch (const Refusal&) {
        return {};  // a graph may refuse an input; what it computed until then was tested
      }
    };
    require(outputs_of([&] { return decoder.decode(request, observer); }) ==
                outputs_of([&] { return fast.decode(request); }),
            "the fast evaluator gives what the plain one gives");
  }
}

void certify_and_test(const certifier::Set& set) {
  const certifier::Model model(set);
  const report::Certificate certificate = certify(model);
  never_refused([&] {
    for (const certifier::Role& role : model.roles) test_graph(role);
    test_certificate(certificate);
  });
}

}  // namespace wai::fuzz
