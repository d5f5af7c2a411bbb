#include "bounds/search/replay.hpp"

#include <tuple>

#include "bounds/search/element_terms.hpp"
#include "whg1/eval/exact.hpp"

namespace wai::bounds {
namespace {

using whg1::Key;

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

// Watches one decode. What it saw counts only once the decode's end is known.
class Watcher final : public whg1::Observer {
 public:
  Watcher(const whg1::Graph& graph, const whg1::Request& request, const Watch& watch,
          const Effort& effort)
      : graph_(graph), request_(request), watch_(watch), effort_(effort) {}

  void begin_node(NodeId id, std::span<const whg1::Tensor* const> inputs) override {
    if (effort_.expired()) throw OutOfTime();
    node_ = id;
    input_ = inputs.front();
    slots_.fill(nullptr);
    const auto* chscale = std::get_if<whg1::Chscale>(&graph_.nodes[id].op);
    row_ = chscale != nullptr ? static_cast<std::uint32_t>(request_.scalars[chscale->scalar]) : 0;
    wanted_.clear();
    for (auto [entry, end] = watch_.wanted.equal_range(id); entry != end; ++entry) {
      if (entry->second.measure.row == row_) wanted_.emplace(entry->second.channel, &entry->second);
    }
  }

  void intermediate(Key key, std::uint32_t channel, Int128 value) override {
    mind_the_time(1);
    if (watch_.only) {
      if (watch_.only->node != node_ || watch_.only->key != key ||
          *watch_.only != Measure::of(node_, key, row_))
        return;
      values.push_back(value);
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
      note_terms(*measure, tensor_values);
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
    if (watch_.only && *watch_.only != measure) return;
    Channels& channels = seen_[measure];
    for (std::uint32_t channel = 0; channel < tensor.channels; ++channel) {
      const auto [least, greatest] = std::ranges::minmax(
          std::span(tensor.data).subspan(channel * tensor.plane(), tensor.plane()));
      note(channels, channel, least);
      note(channels, channel, greatest);
    }
  }

  void note_terms(const Measure& measure, const whg1::Tensor& output) try {
    const Kernel kernel = Kernel::of(graph_, graph_.nodes[node_]).value();
    ElementTerms terms(kernel, *input_, measure);
    for (Element out; out.channel < output.channels; ++out.channel) {
      BestClippings wanted;
      for (auto [entry, end] = watch_.wanted_sums.equal_range({measure, out.channel}); entry != end;
           ++entry)
        wanted.emplace_back(&entry->second, WrongIn::no_order);
      Extremes seen;
      for (out.y = 0; out.y < output.size.height; ++out.y) {
        for (out.x = 0; out.x < output.size.width; ++out.x) {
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
  const whg1::Request& request_;
  const Watch& watch_;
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

}  // namespace

Replayed replay(const whg1::Graph& graph, const Trial& trial, const Watch& watch,
                const Effort& effort) {
  Replayed replayed;
  whg1::Decoder decoder(graph, witness_cost_limit);
  for (std::size_t decode = 0; decode < trial->size() && !replayed.refused; ++decode) {
    Watcher watcher(graph, (*trial)[decode], watch, effort);
    try {
      decoder.decode((*trial)[decode], watcher);
    } catch (const Refusal&) {
      replayed.refused = true;
    } catch (const OutOfTime&) {
      break;
    }
    watcher.hand_over(replayed.evidence, {.trial = trial, .decode = decode}, !replayed.refused);
    replayed.values = std::move(watcher.values);
  }
  return replayed;
}

}  // namespace wai::bounds
