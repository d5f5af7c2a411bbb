#include "certifier/conditions/judgement.hpp"

#include "whg1/refusal.hpp"

namespace wai::audit {
namespace {

// The reasons why another alternative fails in the same way.
void join(Objection& known, Objection&& other) {
  known.modes.merge(other.modes);
  append(known.reasons, std::move(other.reasons));
  append(known.against_other_entries, std::move(other.against_other_entries));
  known.doubts.merge(other.doubts);
  for (Shown& shown : other.shown) {
    const auto is_it = [&](const Shown& old) {
      return old.key == shown.key && old.observation.value == shown.observation.value;
    };
    if (std::ranges::none_of(known.shown, is_it)) known.shown.push_back(std::move(shown));
  }
}

Stage stage_of_objection(const Objection& one) { return stage_of(one.cause); }

// Whether settling `open` could give `refuted` a further cause that is worth naming.
bool could_add_cause(const Judgement& open, const Judgement& refuted) {
  return std::ranges::any_of(open.objections, [&](const Objection& one) {
    return stage_of(one.cause) <= refuted.stage() &&
           std::ranges::count(refuted.objections, one.cause, &Objection::cause) == 0;
  });
}

}  // namespace

Judgement Judgement::open(const Reason& reason, const Number& severity) {
  return {Outcome::undetermined, {{cause_of(reason), {reason}, {}, severity}}};
}

Judgement Judgement::refuted(const Reason& reason, const Number& severity,
                             std::vector<Shown> shown) {
  return {Outcome::fails, {{cause_of(reason), {reason}, std::move(shown), severity}}};
}

Stage Judgement::stage() const {
  Stage earliest = Stage::other;
  for (const Objection& objection : objections)
    earliest = std::min(earliest, stage_of(objection.cause));
  return earliest;
}

void Judgement::require(Judgement other) {
  if (other.sums && !sums) {
    sums = other.sums;
  } else if (other.sums) {
    if (!other.sums->proved.empty()) sums->proved.add(other.sums->proved.interval());
    if (!other.sums->attained.empty()) sums->attained.add(other.sums->attained.interval());
  }
  for (report::Figure& figure : other.figures) {
    const auto known = std::ranges::find(figures, figure.of, &report::Figure::of);
    if (known == figures.end()) {
      figures.push_back(std::move(figure));
    } else if (known->limit == figure.limit) {
      known->proved = hull(known->proved.value(), figure.proved.value());
    } else if (figure.headroom() < known->headroom()) {
      *known = std::move(figure);
    }
  }
  rewrites.merge(other.rewrites);
  uses.merge(other.uses);
  if (other.outcome < outcome) {
    if (could_add_cause(other, *this)) append(tasks, std::move(other.tasks));
    return;
  }
  if (other.outcome > outcome) {
    if (!could_add_cause(*this, other)) tasks.clear();
    outcome = other.outcome;
    objections.clear();
  }
  append(tasks, std::move(other.tasks));
  // One cause in many channels is one objection. Those of one channel together refute it, so they
  // stay apart.
  const std::size_t old = objections.size();
  for (Objection& objection : other.objections) {
    const auto end = objections.begin() + static_cast<std::ptrdiff_t>(old);
    const auto known = std::find_if(objections.begin(), end, [&](const Objection& one) {
      return one.cause == objection.cause;
    });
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
  while (tasks.size() > 1) {
    tasks.front().priority = std::max(tasks.front().priority, tasks.back().priority);
    append(tasks.front().goals, std::move(tasks.back().goals));
    append(tasks.front().wanted, std::move(tasks.back().wanted));
    tasks.pop_back();
  }
}

void Judgement::make_undetermined(Doubt doubt) {
  if (!fails()) return;
  outcome = Outcome::undetermined;
  for (Objection& objection : objections) {
    objection.shown.clear();
    objection.doubts.insert(doubt);
  }
}

Judgement in_mode(const Mode& mode, Judgement judgement) {
  if (judgement.uses.empty()) judgement.uses = {{mode.index}};
  for (Objection& objection : judgement.objections) objection.modes = {mode.index};
  return judgement;
}

bool Alternatives::add(Judgement alternative) {
  const auto rank = [](const Judgement& one) {
    return std::pair(one.outcome, one.holds() ? one.rewrites.size() : 0);
  };
  if (!best_.empty() && rank(alternative) < rank(best_.front())) best_.clear();
  if (best_.empty() || rank(alternative) == rank(best_.front()))
    best_.push_back(std::move(alternative));
  return one_holds() && best_.front().rewrites.empty();
}

// The one nearest to holding speaks in full. A refutation also needs a reason against each other.
Judgement Alternatives::best() && {
  if (best_.empty()) throw Bug("no alternative was judged");
  const auto nearest = std::ranges::min_element(best_, {}, [](const Judgement& one) {
    // A rounding is compared only once every range has passed.
    const auto is_rounding = [](const Objection& own) { return own.cause.rule == rules::rounding; };
    return std::pair(one.objections.size(), std::ranges::none_of(one.objections, is_rounding));
  });
  Judgement all = std::move(*nearest);
  best_.erase(nearest);
  for (Judgement& other : best_) {
    append(all.tasks, std::move(other.tasks));
    if (!all.fails()) continue;
    for (Objection& objection : other.objections) {
      const auto known = std::ranges::find_if(all.objections, [&](const Objection& one) {
        return one.cause == objection.cause && one.channel == objection.channel;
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

Judgement Alternatives::nearest_mode() && {
  std::ranges::stable_sort(best_, std::greater<>(), &Judgement::stage);
  std::map<std::size_t, report::Rule> fail_sooner;
  while (!best_.empty() && best_.back().stage() < best_.front().stage()) {
    Judgement& sooner = best_.back();
    const Objection& first = *std::ranges::min_element(sooner.objections, {}, stage_of_objection);
    if (sooner.fails()) {
      fail_sooner.emplace(*first.modes.begin(), first.cause.rule);
    } else {
      append(best_.front().tasks, std::move(sooner.tasks));
    }
    best_.pop_back();
  }
  Judgement all = std::move(*this).best();
  std::ranges::stable_sort(all.objections, {}, stage_of_objection);
  if (all.fails()) all.objections.front().modes_that_fail_sooner = std::move(fail_sooner);
  return all;
}

}  // namespace wai::audit
