#include "bounds/search/replay.hpp"

#include <cmath>
#include <tuple>

#include "bounds/search/element_terms.hpp"
#include "bounds/search/field_decode.hpp"
#include "whg1/eval/exact.hpp"
#include "whg1/fast/fast.hpp"

namespace wai::bounds {
namespace {

using whg1::Key;

// Of one sum whose terms are watched, since each is kept with its place.
constexpr std::size_t most_terms = std::size_t{1} << 21U;

class OutOfTime : public std::exception {};

struct Seen {
  Int128 least = 1;
  Int128 greatest = 0;

  bool empty() const { return least > greatest; }
  void add(Int128 value) {
    *this = empty() ? Seen{value, value} : Seen{std::min(least, value), std::max(greatest, value)};
  }
};

using Channels = std::vector<Seen>;
using BestClippings = std::vector<std::pair<const Goal*, WrongIn>>;

void note(Channels& channels, std::uint32_t channel, Int128 value) {
  const std::size_t slot = std::min(channel, Evidence::most_channels);
  if (channels.size() <= slot) channels.resize(slot + 1);
  channels[slot].add(value);
}

struct OneChannel {
  Measure measure;
  std::uint32_t channel;
};

// Watches one decode. What it saw counts only once the decode's end is known.
class Watcher final : public whg1::Observer {
 public:
  Watcher(const Decodes& decodes, const Watch& watch, const std::optional<OneChannel>& only,
          const Effort& effort)
      : graph_(decodes.graph),
        geometry_(decodes.geometry),
        request_(decodes.request),
        watch_(watch),
        only_(only),
        effort_(effort) {}

  bool wants_intermediates() const override {
    return !only_ ||
           (only_->measure.kind == Measure::Kind::intermediate && only_->measure.node == node_);
  }

  void begin_node(NodeId id, std::span<const whg1::Tensor* const> inputs) override {
    if (effort_.expired()) throw OutOfTime();
    node_ = id;
    input_ = inputs.empty() ? nullptr : inputs.front();
    slots_.fill(nullptr);
    const auto* chscale = std::get_if<whg1::Chscale>(&graph_.nodes[id].op);
    row_ = chscale != nullptr ? static_cast<std::uint32_t>(request_.scalars[chscale->scalar]) : 0;
    wanted_.clear();
    for (auto [entry, end] = watch_.wanted.equal_range(id); entry != end; ++entry) {
      if (entry->second->measure.row == row_)
        wanted_.emplace(entry->second->channel, entry->second);
    }
  }

  void intermediate(Key key, std::uint32_t channel, Int128 value) override {
    mind_the_time(1);
    if (only_) {
      if (only_->channel != channel || only_->measure.key != key ||
          only_->measure != Measure::of(node_, key, row_))
        return;
      values.push_back(value);
    } else if (!watch_.nodes.holds(node_)) {
      return;
    }
    Channels*& slot = slots_.at(static_cast<std::size_t>(key));
    if (slot == nullptr) slot = &seen_[Measure::of(node_, key, row_)];
    note(*slot, channel, value);
    if (key == Key::rq_t) test_wanted(channel, value);
  }

  void result(TensorId tensor, const whg1::Tensor& tensor_values) override {
    note_tensor(Measure::before_policy(tensor), tensor_values);
    const whg1::TensorDecl& declared = graph_.tensors[tensor];
    if (declared.policy == whg1::Policy::check &&
        !std::ranges::all_of(tensor_values.data,
                             [&](std::int64_t value) { return declared.range.holds(value); })) {
      note_tensor(Measure::when_refused(tensor), tensor_values);
    }
    for (auto measure = watch_.terms.lower_bound({.kind = Measure::Kind::terms, .node = node_});
         measure != watch_.terms.end() && measure->node == node_; ++measure) {
      note_terms(*measure, tensor);
    }
  }

  void stored(TensorId tensor, const whg1::Tensor& tensor_values) override {
    note_tensor(Measure::after_policy(tensor), tensor_values);
  }

  void hand_over(Evidence& evidence, Observation where, bool completed) {
    const auto at = [&](Observation seen) {
      seen.trial = where.trial;
      seen.decode = where.decode;
      return seen;
    };
    for (ScalarId id; id < request_.scalars.end_id(); ++id.value)
      note(seen_[Measure::of(id)], 0, request_.scalars[id]);
    for (const auto& [measure, channels] : seen_) {
      if (!completed && measure.kind != Measure::Kind::refused) continue;
      for (auto channel = static_cast<std::uint32_t>(channels.size()); channel-- > 0;) {
        const Seen& seen = channels[channel];
        if (!seen.empty()) evidence.add(measure, channel, {at({seen.least}), at({seen.greatest})});
      }
    }
    if (!completed) return;
    for (const auto& [measure, channel, seen] : sums_)
      evidence.add(measure, channel, {at(seen.least), at(seen.greatest)});
    for (const auto& [measure, channel, seen] : hits_)
      evidence.add_wanted(measure, channel, at(seen));
  }

  std::vector<Int128> values;

 private:
  void mind_the_time(std::size_t work) {
    constexpr std::size_t work_between_looks = 1U << 12U;
    work_ += work;
    if (work_ < work_between_looks) return;
    work_ = 0;
    if (effort_.expired()) throw OutOfTime();
  }

  void test_wanted(std::uint32_t channel, Int128 value) {
    for (auto entry = wanted_.lower_bound(channel);
         entry != wanted_.end() && entry->first == channel;) {
      if (entry->second->wants(value)) {
        hits_.emplace_back(entry->second->measure, channel, Observation{value});
        entry = wanted_.erase(entry);
      } else {
        ++entry;
      }
    }
  }

  void note_tensor(const Measure& measure, const whg1::Tensor& tensor) {
    if (only_ ? only_->measure != measure
              : !watch_.nodes.holds(node_) && !watch_.tensors.contains(measure.tensor))
      return;
    Channels& channels = seen_[measure];
    for (std::uint32_t channel = 0; channel < tensor.channels; ++channel) {
      const auto [least, greatest] = std::ranges::minmax(
          std::span(tensor.data).subspan(channel * tensor.plane(), tensor.plane()));
      note(channels, channel, least);
      note(channels, channel, greatest);
    }
  }

  void note_terms(const Measure& measure, TensorId output) try {
    const Kernel kernel = Kernel::of(graph_, graph_.nodes[node_]).value();
    if (kernel.taps() * kernel.depth > most_terms) return;
    const std::size_t positions =
        watch_.terms_per_node / (kernel.weights.size() / kernel.classes());
    Window window = geometry_.window_of(output);
    if (std::cmp_less(positions, window.rows.length() * window.columns.length()))
      window = middle_of(window, 1 + std::llround(std::sqrt(positions)));
    const Field* field = geometry_.field.get();
    ElementTerms terms(kernel, *input_,
                       field != nullptr ? field->parts[field->places.at(output)].reads.front()
                                        : whole(input_->size),
                       measure);
    for (Element out; out.channel < kernel.out_channels; ++out.channel) {
      if (only_ && only_->channel != out.channel) continue;
      BestClippings wanted;
      for (auto [entry, end] = watch_.wanted_sums.equal_range({measure, out.channel}); entry != end;
           ++entry)
        wanted.emplace_back(entry->second, WrongIn::no_order);
      Extremes seen;
      for (out.y = window.rows.first; out.y <= window.rows.last; ++out.y) {
        for (out.x = window.columns.first; out.x <= window.columns.last; ++out.x) {
          mind_the_time(kernel.taps() * kernel.depth);
          terms.move_to(out);
          note_element(terms, seen, wanted);
        }
      }
      sums_.emplace_back(measure, out.channel, std::move(seen));
    }
  } catch (const whg1::Overflow&) {
    return;  // such a sum shows nothing
  }

  void note_element(ElementTerms& terms, Extremes& seen, BestClippings& wanted) {
    const Int128 least = terms.sum(Direction::down);
    const Int128 greatest = terms.sum(Direction::up);
    if (!seen.least.site || least < seen.least.value) seen.least = terms.observed(Direction::down);
    if (!seen.greatest.site || greatest > seen.greatest.value)
      seen.greatest = terms.observed(Direction::up);
    for (auto& [goal, best] : wanted) {
      if (best == WrongIn::order_of_weights) continue;
      const WrongIn own =
          goal->clipping(goal->direction == Direction::up ? greatest : least, terms.in_order());
      if (own <= best) continue;
      best = own;
      hits_.emplace_back(goal->measure, goal->channel, terms.observed(goal->direction, own));
    }
  }

  const whg1::Graph& graph_;
  const Geometry& geometry_;
  const whg1::Request& request_;
  const Watch& watch_;
  const std::optional<OneChannel>& only_;
  const Effort& effort_;
  std::map<Measure, Channels> seen_;
  std::vector<std::tuple<Measure, std::uint32_t, Extremes>> sums_;  // of terms, by channel
  std::vector<std::tuple<Measure, std::uint32_t, Observation>> hits_;
  std::size_t work_ = 0;

  // Of the node being computed.
  NodeId node_;
  std::uint32_t row_ = 0;
  const whg1::Tensor* input_ = nullptr;
  std::array<Channels*, whg1::key_table.size()> slots_{};
  std::multimap<std::uint32_t, const WantedValues*> wanted_;
};

// Other values of a crop's scalars would need another field.
bool suits_field(const Decodes& decodes) {
  const auto is_same = [&](const whg1::Operand& operand) {
    return whg1::value_of(operand, decodes.request.scalars) ==
           whg1::value_of(operand, decodes.geometry.scalars);
  };
  return decodes.request.scalars == decodes.geometry.scalars ||
         std::ranges::all_of(decodes.graph.nodes, [&](const whg1::Node& node) {
           const auto* crop = std::get_if<whg1::Crop>(&node.op);
           return crop == nullptr ||
                  std::ranges::all_of(std::array{crop->top, crop->left, crop->height, crop->width},
                                      is_same);
         });
}

// Gives the last decode's values too, if only one channel is watched.
std::pair<Replayed, std::vector<Int128>> watched(const Decodes& decodes, const Watch& watch,
                                                 const std::optional<OneChannel>& only,
                                                 const Effort& effort) {
  const auto& [graph, makers, geometry, request, count] = decodes;
  Replayed replayed{{}, geometry.field && !suits_field(decodes)};
  std::vector<Int128> values;
  const auto trial =
      only ? nullptr : std::make_shared<const Trial>(graph, geometry, request, count);
  const whg1::Evaluator evaluator = only ? whg1::fast::evaluator() : whg1::evaluate_node;
  whg1::Cost limit = replay_cost_limit;
  limit.operations *= count;
  whg1::Decoder decoder(graph, limit, evaluator);
  for (std::size_t decode = 0; decode < count && !replayed.refused; ++decode) {
    Watcher watcher(decodes, watch, only, effort);
    try {
      if (geometry.field) {
        decode_field(graph, makers, geometry, request, evaluator, watcher);
      } else {
        decoder.decode(request, watcher);
      }
    } catch (const Refusal&) {
      replayed.refused = true;
    } catch (const OutOfTime&) {
      break;
    }
    watcher.hand_over(replayed.evidence, {.trial = trial, .decode = decode}, !replayed.refused);
    values = std::move(watcher.values);
  }
  return {std::move(replayed), std::move(values)};
}

}  // namespace

Replayed replay(const Decodes& decodes, const Watch& watch, const Effort& effort) {
  return watched(decodes, watch, {}, effort).first;
}

Probed probe(const Decodes& decodes, const Measure& measure, std::uint32_t channel,
             const Effort& effort) {
  Watch watch;
  if (measure.kind == Measure::Kind::terms) watch.terms.insert(measure);
  auto [replayed, values] = watched(decodes, watch, OneChannel{measure, channel}, effort);
  const std::optional<Extremes> seen = replayed.evidence.of(measure, channel);
  return {seen ? std::optional(seen->interval()) : std::nullopt, replayed.refused,
          std::move(values)};
}

}  // namespace wai::bounds
