#include "bounds/search/search.hpp"

#include <fmt/core.h>

#include <cmath>

#include "bounds/search/patterns.hpp"

namespace wai::bounds {
namespace {

// Jobs whose evidence is held at once. It must not follow the number of cores.
constexpr std::size_t batch_size = 16;

constexpr double most_attempt_work = 3e8;
// A size that covers the field is worth this much even when an attempt has less to spend.
constexpr double covering_work = 1.5e9;

Watch watch_for(std::span<const Quest> quests) {
  Watch watch;
  for (const Quest& quest : quests) {
    for (const Goal& goal : quest.goals) {
      if (goal.measure.kind == Measure::Kind::terms) watch.terms.insert(goal.measure);
    }
    for (const Mark& mark : quest.marks) watch.marks.emplace(mark.measure.node, mark);
  }
  return watch;
}

auto subject_of(const Goal& goal) {
  return std::tuple(goal.measure, goal.channel, static_cast<int>(goal.direction));
}
auto subject_of(const Mark& mark) { return std::tuple(mark.measure, mark.channel, 0); }

}  // namespace

Search::Search(const whg1::Graph& graph, std::uint64_t seed, const Effort& effort)
    : graph_(graph),
      effort_(effort),
      makers_(makers_of(graph)),
      geometries_(graph, effort),
      dice_(seed) {}

// Merging in the jobs' order makes ties fall the same way on any number of cores.
void Search::run(std::span<const Job> jobs, std::string_view activity) {
  for (std::size_t first = 0; first < jobs.size() && !effort_.expired(); first += batch_size) {
    effort_.progress(fmt::format("{}: {} of {}", activity, first, jobs.size()));
    std::vector<Evidence> found(std::min(batch_size, jobs.size() - first));
    effort_.for_each(found.size(), [&](std::size_t i) {
      if (!effort_.expired()) found[i] = jobs[first + i]();
    });
    for (const Evidence& evidence : found) evidence_.merge(evidence);
  }
}

void Search::vary_scalars(whg1::ScalarValues& scalars, Dice& dice, bool shapes_too) const {
  for (ScalarId id; id < scalars.end_id(); ++id.value) {
    if (geometries_.shapes(id) && !(shapes_too && dice.one_in(2))) continue;
    scalars[id] =
        dice.one_in(3) ? dice.within(graph_.scalars[id]) : dice.either_end(graph_.scalars[id]);
  }
}

void Search::probe(std::span<const Quest> quests, std::size_t count, double work) {
  if (!can_run()) return;
  const Watch watch = watch_for(quests);
  constexpr std::size_t usual_rung = 11;
  const double share = work / static_cast<double>(count);
  // Some bounds grow with the size, and some are met only at the borders of a small input.
  const std::array geometries{
      geometries_.at_most({usual_rung, usual_rung}, share), geometries_.at_most({}, 0),
      geometries_.at_most(graph_.sized() ? geometries_.top() : Geometries::Rungs{2, 2}, share * 8)};
  std::vector<Job> jobs;
  for (double spent = 0; jobs.size() < count; ++probes_) {
    const Geometry& geometry = geometries.at(probes_ / pattern_count % geometries.size());
    spent += geometry.work;
    if (spent > work && jobs.size() >= (quests.empty() ? 0U : 2U)) break;
    jobs.emplace_back([&, share, number = probes_, seed = dice_.next()] {
      Dice dice(seed);
      whg1::Request request =
          request_of(graph_, geometry, static_cast<Pattern>(number % pattern_count), dice);
      vary_scalars(request.scalars, dice, number % 4 == 3);
      return replay(graph_, repeated(graph_, geometry, std::move(request), share), watch, effort_)
          .evidence;
    });
  }
  run(jobs, "trying random and extreme inputs");
}

// The lowest rungs at which no border cuts the field of the tensor's middle elements.
Geometries::Rungs Search::covering(TensorId tensor) {
  const auto [known, is_new] = covers_.try_emplace(tensor);
  if (!is_new) return known->second;
  Geometries::Rungs& rungs = known->second;
  for (bool rising = true; rising;) {
    const std::optional<Geometry> geometry = geometries_.at(rungs);
    if (!geometry || geometry->work > covering_work) break;
    const auto middle = [](std::int64_t side) { return Span{(side - 1) / 2, side / 2}; };
    const whg1::Size size = geometry->plan[tensor];
    const Field field =
        field_of(graph_, makers_, *geometry, tensor, {middle(size.height), middle(size.width)});
    const bool taller = field.rows_clipped && rungs.height < geometries_.top().height;
    const bool wider = field.columns_clipped && rungs.width < geometries_.top().width;
    rungs = {rungs.height + (taller ? 1 : 0), rungs.width + (wider ? 1 : 0)};
    rising = taller || wider;
  }
  return rungs;
}

Geometry Search::geometry_for(const Goal& goal, std::size_t attempt, double work, Dice& dice) {
  const Measure& measure = goal.measure;
  Geometries::Rungs rungs = covering(output_of(graph_, measure));
  if (attempt % 4 == 1) rungs = {dice.below(rungs.height + 1), dice.below(rungs.width + 1)};
  if (attempt % 4 == 2) rungs = {rungs.height + 1, rungs.width + 1};
  const bool largest = attempt % 4 == 3 && graph_.sized();
  Geometry geometry = largest ? geometries_.at_most(geometries_.top(), work)
                              : geometries_.at_most(rungs, covering_work);
  vary_scalars(geometry.scalars, dice, false);
  if (measure.kind == Measure::Kind::intermediate) {
    if (const auto* chscale = std::get_if<whg1::Chscale>(&graph_.nodes[measure.node].op);
        chscale != nullptr && graph_.scalars[chscale->scalar].holds(measure.row) &&
        !geometries_.shapes(chscale->scalar)) {
      geometry.scalars[chscale->scalar] = measure.row;
    }
  }
  if (measure.kind == Measure::Kind::scalar && !geometries_.shapes(measure.scalar)) {
    const Range range = graph_.scalars[measure.scalar];
    geometry.scalars[measure.scalar] = goal.direction == Direction::up ? range.hi : range.lo;
  }
  return geometry;
}

// Every node's first choice comes before any node's second.
std::vector<const Quest*> Search::chosen(std::span<const Quest> quests, std::size_t breadth) const {
  const auto tries = [&](const Quest& quest) {
    std::size_t least = ~std::size_t{0};
    const auto count = [&](const auto& aim) {
      const auto found = attempts_.find(subject_of(aim));
      least = std::min(least, found == attempts_.end() ? 0 : found->second);
    };
    std::ranges::for_each(quest.goals, count);
    std::ranges::for_each(quest.marks, count);
    return least;
  };
  std::multimap<std::pair<std::size_t, double>, const Quest*> by_merit;
  for (const Quest& quest : quests)
    by_merit.emplace(std::pair(tries(quest), -quest.promise), &quest);
  std::map<NodeId, std::size_t> taken;
  std::multimap<std::size_t, const Quest*> by_rank;
  for (const auto& [merit, quest] : by_merit) {
    if (const std::size_t rank = taken[quest->node]++; rank < breadth) by_rank.emplace(rank, quest);
  }
  std::vector<const Quest*> ranked;
  for (const auto& [rank, quest] : by_rank) ranked.push_back(quest);
  return ranked;
}

void Search::pursue(const Proof& proof, std::span<const Quest> quests, std::size_t breadth,
                    double work) {
  if (!can_run()) return;
  const Terrain terrain{graph_, proof, makers_};
  const Watch watch = watch_for(quests);
  const std::vector<const Quest*> ranked = chosen(quests, breadth);
  std::size_t aims = 1;
  for (const Quest* quest : ranked) aims += quest->goals.size() + quest->marks.size();
  const double share = std::min(work / static_cast<double>(aims) / 2, most_attempt_work);

  std::vector<Job> jobs;
  std::set<Subject> planned;
  double spent = 0;
  const auto prepare = [&](const Subject& subject, const Goal& goal) {
    Dice dice(dice_.next());
    const std::size_t number = attempts_[subject]++;
    Attempt attempt{terrain, watch, effort_, kernels_, geometry_for(goal, number, share, dice),
                    number,  share, dice};
    spent += share + attempt.geometry.work;
    return attempt;
  };
  for (const Quest* quest : ranked) {
    if (spent > work || effort_.expired()) break;
    for (const Goal& goal : quest->goals) {
      if (planned.insert(subject_of(goal)).second)
        jobs.emplace_back(
            [&goal, attempt = prepare(subject_of(goal), goal)] { return push(goal, attempt); });
    }
    for (const Mark& mark : quest->marks) {
      jobs.emplace_back([&mark, attempt = prepare(subject_of(mark), {mark.measure, mark.channel})] {
        return steer(mark, attempt);
      });
    }
  }
  run(jobs, "searching for inputs");
}

// A wide round by what the proof leaves room for, then narrow ones where most was reached.
void Search::stretch(const Proof& proof, std::span<const Measure> measures, double work) {
  constexpr std::size_t wide = 48;
  constexpr std::size_t narrow = 2;
  constexpr std::size_t narrow_rounds = 6;
  if (!can_run()) return;
  const double decodes = work / geometries_.at_most({}, 0).work;
  if (decodes < 2) return;
  const std::size_t rounds = decodes < 4 * narrow_rounds ? 0 : narrow_rounds;
  for (std::size_t round = 0; round <= rounds && !effort_.expired(); ++round) {
    std::vector<Quest> quests;
    for (const Measure& measure : measures) {
      std::vector<Quest> own;
      const std::optional<Extremes> reached = evidence_.overall(measure);
      for (const ChannelProof& run : proof.nodes[measure.node].runs) {
        const Interval* proved = run.intermediates.find(measure.key);
        const std::optional<Extremes> seen = evidence_.of(measure, run.channels.first);
        if (proved == nullptr || (round > 0 && !seen)) continue;
        for (const Direction direction : {Direction::up, Direction::down}) {
          const Goal goal{measure, run.channels.first, direction,
                          direction == Direction::up ? proved->hi : proved->lo};
          if (reached && reached->interval().holds(goal.bound)) continue;
          own.push_back(
              {measure.node,
               std::abs(approximate(round == 0 ? goal.bound : seen->toward(direction).value)),
               {goal}});
        }
      }
      std::ranges::stable_sort(own, std::greater<>(), &Quest::promise);
      own.resize(std::min(own.size(), round == 0 ? wide : narrow));
      quests.insert(quests.end(), own.begin(), own.end());
    }
    pursue(proof, quests, wide, round == 0 ? work / 2 : work / 2 / narrow_rounds);
  }
}

}  // namespace wai::bounds
