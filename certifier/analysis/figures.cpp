#include "certifier/analysis/figures.hpp"

namespace wai::audit {
namespace {

using bounds::Measure;
using report::Figure;

// A range such as [-2^24, 2^24] does not fill its last bit. Its limit is the width that the value
// would have when doubled or halved until it just fits, so that headroom means what --headroom
// does.
std::optional<Bits> width_that_fits(const Interval& x, Bits own, Bits most, const Limit& limit) {
  for (std::uint32_t width = most.value; width > 0; --width) {
    const std::uint32_t over = own.value - std::min(own.value, width);
    const Interval halved{Math::shift_down(x.lo, over), Math::shift_down(x.hi, over)};
    if (limit.narrowed({width + over - own.value}).admits(halved)) return Bits{width};
  }
  return std::nullopt;
}

void set_limit(Figure& figure, const Limit& limit) {
  if (limit.is_window()) {
    figure.scale = Figure::Scale::window;
  } else if (limit.range().lo >= 0) {
    figure.scale = Figure::Scale::without_sign;
  }
  figure.limit = figure.bits_of(limit.range());
  const Interval& x = figure.proved ? *figure.proved : figure.certified.value();
  figure.fits = limit.admits(x);
  if (!limit.is_width())
    figure.limit =
        width_that_fits(x, figure.tightest(), *figure.limit, limit).value_or(*figure.limit);
}

// A rewrite, a bias added afterwards or wrapping makes the accumulator another sum than the
// model's.
void add_accumulator(report::NodeFigures& node, const AccumulatorRange& sums) {
  auto sum = std::ranges::find_if(node.figures, &Figure::is_sum);
  if (sum->proved.value_or(sum->certified.value()) != sums.proved.interval()) {
    const bool still_certified = sum->certified.value().holds(sums.proved.interval());
    node.figures.push_back({Figure::Other::accumulator,
                            still_certified ? sum->certified : std::nullopt,
                            sums.proved.interval()});
    sum = node.figures.end() - 1;
    if (!sums.attained.empty()) sum->attained = sums.attained.interval();
  }
  set_limit(*sum, sums.limit);
}

}  // namespace

Figure figure_against(Figure::Other what, const Limit& limit, const Interval& proved) {
  Figure figure{.of = what, .proved = proved};
  set_limit(figure, limit);
  return figure;
}

report::NodeFigures certified_figures(NodeId id, const report::CertifiedGraph& graph) {
  const bounds::NodeBounds& certified = graph.nodes[id];
  report::NodeFigures node{
      .id = id, .op = certified.info().name, .origin = graph.source_of(id).origin};
  for (const auto& [key, interval] : certified.intermediates)
    node.figures.push_back({key, interval});
  const Interval& result = certified.outputs.front().result;
  node.figures.push_back({Figure::Other::result, result});
  bounds::Hull stored;
  for (const bounds::OutputBounds& output : certified.outputs) stored.add(output.interval);
  if (stored.interval().bits() > result.bits())
    node.figures.push_back({Figure::Other::tensor, stored.interval()});
  return node;
}

void add_tight_figures(report::NodeFigures& node, const GraphFacts& facts) {
  const bounds::SharedNodeProof proof = facts.proved.of(node.id);
  for (Figure& figure : node.figures) {
    bounds::Hull proved;
    bounds::Hull attained;
    const auto add_seen = [&](const Measure& measure) {
      if (const auto seen = facts.attained.overall(measure)) attained.add(seen->interval());
    };
    if (const whg1::Key* key = figure.key()) {
      proved.add(proof->hull(*key).value_or(figure.certified.value()));
      add_seen(Measure::of(node.id, *key));
    } else {
      const bool is_result = std::get<Figure::Other>(figure.of) == Figure::Other::result;
      for (const TensorId output : facts.model->graph.nodes[node.id].outputs) {
        proved.add(is_result ? proof->result() : facts.proved.tensors[output].hull());
        add_seen(is_result ? Measure::before_policy(output) : Measure::after_policy(output));
      }
    }
    if (proof->proved) figure.proved = proved.interval();
    if (!attained.empty()) figure.attained = attained.interval();
  }
}

void set_limits(report::NodeFigures& node, const Target& target,
                const std::optional<AccumulatorRange>& sums) {
  for (Figure& figure : node.figures) {
    const auto limit =
        figure.key() != nullptr ? target.limit_on(*figure.key()) : target.limit_on_tensors();
    if (limit) set_limit(figure, *limit);
  }
  if (sums && !sums->proved.empty()) add_accumulator(node, *sums);
}

}  // namespace wai::audit
