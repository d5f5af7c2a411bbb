#include "certifier/kit/trials.hpp"

#include <fmt/format.h>

#include "report/printable.hpp"

namespace wai::kit {

// A graph may declare far more than its checks let through.
std::optional<Recording> Trials::record_within_checks(Sequence& sequence) const {
  std::optional<Recording> recording;
  const auto is_accepted = [&](const Sequence& one) {
    try {
      recording = simulator_.record(one);
      return true;
    } catch (const Refusal&) {
      return false;
    }
  };
  if (is_accepted(sequence)) return recording;
  if (!simulator_.graph().scalars.empty() &&
      is_accepted(sequence = inputs_.with_plain_scalars(sequence)))
    return recording;
  const auto shrunk = bounds::shrunk_until(
      simulator_.graph(), sequence.front(),
      [&](const whg1::Request& one) { return is_accepted(Sequence(sequence.size(), one)); });
  if (shrunk) sequence.assign(sequence.size(), *shrunk);
  return recording;
}

void Trials::note_sums(const Recording& recording, Tried& tried) const {
  for (const auto& [id, known] : goals_.widest) {
    WidestSum found = known;
    for (const DecodeRecord& decode : recording) {
      const std::vector<NodeRecord::Element>& elements = decode.nodes[id].elements;
      const std::size_t plane =
          elements.size() / simulator_.graph().channels_out(simulator_.graph().nodes[id]);
      for (std::size_t i = 0; i < elements.size(); ++i) {
        const std::int64_t t = elements[i].t;
        const auto channel = static_cast<std::uint32_t>(i / plane);
        if (found.is_narrower_than(t) && !goals_.is_constant(id, channel))
          found = {t,
                   {channel, t < 0 ? bounds::Direction::down : bounds::Direction::up},
                   tried.sequence};
      }
    }
    if (found.t != known.t) tried.sums.emplace_back(id, found);
  }
}

void Trials::test(std::size_t goal, const Recording& recording, Tried& tried) const {
  if (effort_.expired()) return;
  const Effect effect = simulator_.effect_of(goals_.all[goal].fault, recording);
  tried.work += effect.work;
  tried.reaches.push_back({goal, effect.depth, effect.is_exposed ? 0 : effect.work});
  if (effect.is_exposed) tried.exposes.push_back(goal);
}

Tried Trials::try_one(const Job& job, bounds::RandomSource random, Against against) const {
  constexpr double patience = 6e7;
  Tried tried;
  Sequence sequence = job.make(random, tried.work);
  const Sequence made = sequence;
  const std::optional<Recording> recording = record_within_checks(sequence);
  tried.work +=
      inputs_.work() * (recording && sequence.front().inputs == made.front().inputs ? 1 : 6);
  if (!recording) return tried;
  tried.sequence = std::make_shared<const Sequence>(std::move(sequence));
  note_sums(*recording, tried);
  if (against == Against::no_fault) return tried;
  for (std::size_t i = 0; i < goals_.all.size(); ++i) {
    // Following a fault that is always hidden in the end would take all the work.
    const bool is_due =
        against == Against::all_open_faults || job.goal == i ||
        random.one_in(1 + static_cast<std::size_t>(goals_.all[i].wasted / patience));
    if (goals_.all[i].is_open() && is_due) test(i, *recording, tried);
  }
  // It may then take the place of an input that exposes little.
  for (std::size_t i = 0;
       i < goals_.all.size() && !tried.exposes.empty() && against == Against::likely_faults; ++i) {
    if (goals_.all[i].is_covered && !goals_.all[i].is_settled) test(i, *recording, tried);
  }
  return tried;
}

std::vector<Tried> Trials::try_all(std::span<const Job> jobs, Against against, std::uint64_t seed) {
  const auto open = static_cast<std::size_t>(std::ranges::count_if(goals_.all, &Goal::is_open));
  effort_.progress(against == Against::no_fault
                       ? "making inputs"
                       : fmt::format("choosing vectors: {} open", report::counted(open, "fault")));
  std::vector<Tried> all(jobs.size());
  effort_.for_each(jobs.size(), [&](std::size_t i) {
    all[i] = try_one(jobs[i], bounds::RandomSource(bounds::RandomSource(seed + i).next()), against);
  });
  for (const Tried& tried : all) {
    spent_ += tried.work;
    for (const auto& [id, sum] : tried.sums) {
      WidestSum& known = goals_.widest.at(id);
      if (known.is_narrower_than(sum.t)) known = sum;
    }
    for (const auto& [index, depth, wasted] : tried.reaches) {
      Goal& goal = goals_.all[index];
      goal.wasted += wasted;
      if (depth != 0 && depth >= goal.depth)
        std::tie(goal.depth, goal.nearest) = std::pair(depth, tried.sequence);
    }
  }
  return all;
}

}  // namespace wai::kit
