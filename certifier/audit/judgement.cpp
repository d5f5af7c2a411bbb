#include "certifier/audit/judgement.hpp"

#include "whg1/refusal.hpp"

namespace wai::audit {
namespace {

template <class T>
void append(std::vector<T>& to, std::vector<T>&& more) {
  to.insert(to.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

bool same_cause(const Objection& a, const Objection& b) {
  return a.rule.name == b.rule.name && a.key == b.key;
}

// The reasons why another alternative fails in the same way.
void join(Objection& known, Objection&& other) {
  known.modes.merge(other.modes);
  for (std::string& clause : other.clauses) {
    if (std::ranges::find(known.clauses, clause) == known.clauses.end())
      known.clauses.push_back(std::move(clause));
  }
  for (Shown& shown : other.shown) {
    const auto is_it = [&](const Shown& old) {
      return old.key == shown.key && old.sighting.value == shown.sighting.value;
    };
    if (std::ranges::none_of(known.shown, is_it)) known.shown.push_back(std::move(shown));
  }
}

}  // namespace

Judgement Judgement::of(Objection objection) {
  Judgement judgement{.outcome = objection.outcome};
  judgement.objections.push_back(std::move(objection));
  return judgement;
}

void Judgement::require(Judgement other) {
  if (other.load && !load) {
    load = other.load;
  } else if (other.load) {
    if (!other.load->proved.empty()) load->proved.add(other.load->proved.interval());
    if (!other.load->attained.empty()) load->attained.add(other.load->attained.interval());
  }
  rewrites.merge(other.rewrites);
  if (other.outcome < outcome) return;
  if (other.outcome > outcome) {
    outcome = other.outcome;
    objections.clear();
    quests.clear();
  }
  append(quests, std::move(other.quests));
  // One cause in many channels is one objection. Those of one channel together refute it, so they
  // stay apart.
  const std::size_t old = objections.size();
  for (Objection& objection : other.objections) {
    const auto end = objections.begin() + static_cast<std::ptrdiff_t>(old);
    const auto known = std::find_if(
        objections.begin(), end, [&](const Objection& one) { return same_cause(one, objection); });
    if (known == end) {
      objections.push_back(std::move(objection));
    } else if (known->channel == objection.channel) {
      join(*known, std::move(objection));
    } else {
      const std::uint64_t channels = known->channels + objection.channels;
      if (objection.severity > known->severity && other.objections.size() == 1)
        *known = std::move(objection);
      known->channels = channels;
    }
  }
}

void Judgement::locate(bounds::ChannelRun channels) {
  for (Objection& objection : objections) {
    objection.channel = channels.first;
    objection.channels = channels.count;
  }
  while (quests.size() > 1) {
    quests.front().promise = std::max(quests.front().promise, quests.back().promise);
    append(quests.front().goals, std::move(quests.back().goals));
    append(quests.front().marks, std::move(quests.back().marks));
    quests.pop_back();
  }
}

void Judgement::doubt(const std::string& reason) {
  if (!fails()) return;
  outcome = Outcome::undetermined;
  for (Objection& objection : objections) {
    objection.outcome = outcome;
    objection.shown.clear();
    objection.clauses.push_back(reason);
  }
}

bool Alternatives::add(Judgement alternative) {
  if (!best_.empty() && alternative.outcome < best_.front().outcome) best_.clear();
  if (best_.empty() || alternative.outcome == best_.front().outcome)
    best_.push_back(std::move(alternative));
  return best_.front().holds();
}

// The one nearest to holding speaks in full. A refutation also needs a reason against each other.
Judgement Alternatives::best() && {
  if (best_.empty()) throw Bug("no alternative was judged");
  const auto nearest = std::ranges::min_element(
      best_, {}, [](const Judgement& one) { return one.objections.size(); });
  Judgement all = std::move(*nearest);
  best_.erase(nearest);
  for (Judgement& other : best_) {
    append(all.quests, std::move(other.quests));
    if (!all.fails()) continue;
    for (Objection& objection : other.objections) {
      const auto known = std::ranges::find_if(all.objections, [&](const Objection& one) {
        return same_cause(one, objection) && one.channel == objection.channel;
      });
      if (known == all.objections.end()) {
        all.objections.push_back(std::move(objection));
      } else {
        join(*known, std::move(objection));
      }
    }
  }
  // What an input shows tells a reader more than an entry that was never meant for this node.
  std::ranges::stable_partition(all.objections,
                                [](const Objection& one) { return !one.shown.empty(); });
  return all;
}

}  // namespace wai::audit
