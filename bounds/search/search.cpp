#include "bounds/search/search.hpp"

#include <fmt/format.h>

#include <cmath>

#include "bounds/search/patterns.hpp"

namespace wai::bounds {
namespace {

// Jobs whose evidence is held at once. It must not follow the number of cores.
constexpr std::size_t batch_size = 16;

constexpr double most_attempt_work = 3e8;

Watch watch_for(std::span<const SearchTask> tasks) {
  Watch watch;
  for (const SearchTask& task : tasks) {
    for (const Goal& goal : task.goals) {
      if (goal.measure.kind == Measure::Kind::terms) watch.terms.insert(goal.measure);
      if (goal.clipping) watch.wanted_sums.emplace(std::pair(goal.measure, goal.channel), goal);
    }
    for (const WantedValues& wanted : task.wanted)
      watch.wanted.emplace(wanted.measure.node, wanted);
  }
  return watch;
}

auto subject_of(const Goal& goal) {
  return std::tuple(goal.measure, goal.channel, static_cast<int>(goal.direction));
}
auto subject_of(const WantedValues& wanted) {
  return std::tuple(wanted.measure, wanted.channel, 0);
}

}  // namespace

Search::Search(const whg1::Graph& graph, std::uint64_t seed, const Effort& effort)
    : graph_(graph),
      effort_(effort),
      makers_(makers_of(graph)),
      geometries_(graph, effort),
      random_(seed) {}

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

void Search::vary_scalars(whg1::ScalarValues& scalars, RandomSource& random,
                          bool shapes_too) const {
  for (ScalarId id; id < scalars.end_id(); ++id.value) {
    if (geometries_.shapes(id) && !(shapes_too && random.one_in(2))) continue;
    scalars[id] = random.one_in(3) ? random.within(graph_.scalars[id])
                                   : random.either_end(graph_.scalars[id]);
  }
}

void Search::try_patterns(std::span<const SearchTask> tasks, std::size_t count, double work) {
  if (!can_run()) return;
  const Watch watch = watch_for(tasks);
  constexpr std::size_t usual_index = 11;
  const double share = work / static_cast<double>(count);
  // Some bounds grow with the size, and some are met only at the borders of a small input.
  const std::array geometries{
      geometries_.at_most({usual_index, usual_index}, share), geometries_.at_most({}, 0),
      geometries_.at_most(graph_.sized() ? geometries_.top() : Geometries::SizeIndex{2, 2},
                          share * 8)};
  std::vector<Job> jobs;
  for (double spent = 0; jobs.size() < count; ++patterns_tried_) {
    const Geometry& geometry = geometries.at(patterns_tried_ / pattern_count % geometries.size());
    spent += geometry.work;
    if (spent > work && jobs.size() >= (tasks.empty() ? 0U : 2U)) break;
    jobs.emplace_back([&, share, number = patterns_tried_, seed = random_.next()] {
      RandomSource random(seed);
      whg1::Request request =
          request_of(graph_, geometry, static_cast<Pattern>(number % pattern_count), random);
      vary_scalars(request.scalars, random, number % 4 == 3);
      Evidence evidence;
      const auto is_accepted = [&](const whg1::Request& one) {
        const Replayed replayed =
            replay(graph_, repeated(graph_, geometry, one, share), watch, effort_);
        evidence.merge(replayed.evidence);
        return !replayed.refused;
      };
      if (!is_accepted(request) && number < pattern_count)
        shrunk_until(graph_, request, is_accepted);
      return evidence;
    });
  }
  run(jobs, "trying random and extreme inputs");
}

Geometries::SizeIndex Search::covering(TensorId tensor) {
  const auto [known, is_new] = covers_.try_emplace(tensor);
  if (is_new) known->second = bounds::covering(graph_, makers_, geometries_, tensor);
  return known->second;
}

Geometry Search::geometry_for(const Goal& goal, std::size_t attempt, double work,
                              RandomSource& random) {
  const Measure& measure = goal.measure;
  Geometries::SizeIndex index = covering(output_of(graph_, measure));
  if (attempt % 4 == 1) index = {random.below(index.height + 1), random.below(index.width + 1)};
  if (attempt % 4 == 2) index = {index.height + 1, index.width + 1};
  const bool largest = attempt % 4 == 3 && graph_.sized();
  Geometry geometry = largest ? geometries_.at_most(geometries_.top(), work)
                              : geometries_.at_most(index, covering_work);
  vary_scalars(geometry.scalars, random, false);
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
std::vector<const SearchTask*> Search::chosen(std::span<const SearchTask> tasks,
                                              std::size_t breadth) const {
  const auto tries = [&](const SearchTask& task) {
    std::size_t least = ~std::size_t{0};
    const auto count = [&](const auto& objective) {
      const auto found = attempts_.find(subject_of(objective));
      least = std::min(least, found == attempts_.end() ? 0 : found->second);
    };
    std::ranges::for_each(task.goals, count);
    std::ranges::for_each(task.wanted, count);
    return least;
  };
  std::multimap<std::pair<std::size_t, double>, const SearchTask*> by_merit;
  for (const SearchTask& task : tasks)
    by_merit.emplace(std::pair(tries(task), -task.priority), &task);
  std::map<NodeId, std::size_t> taken;
  std::multimap<std::size_t, const SearchTask*> by_rank;
  for (const auto& [merit, task] : by_merit) {
    if (const std::size_t rank = taken[task->node]++; rank < breadth) by_rank.emplace(rank, task);
  }
  std::vector<const SearchTask*> ranked;
  for (const auto& [rank, task] : by_rank) ranked.push_back(task);
  return ranked;
}

void Search::run_tasks(const Proof& proof, std::span<const SearchTask> tasks, std::size_t breadth,
                       double work) {
  if (!can_run()) return;
  const SearchContext context{graph_, proof, makers_};
  const Watch watch = watch_for(tasks);
  const std::vector<const SearchTask*> ranked = chosen(tasks, breadth);
  std::size_t searches = 1;
  for (const SearchTask* task : ranked) searches += task->goals.size() + task->wanted.size();
  const double share = std::min(work / static_cast<double>(searches) / 2, most_attempt_work);

  std::vector<Job> jobs;
  std::set<Subject> planned;
  double spent = 0;
  const auto prepare = [&](const Subject& subject, const Goal& goal) {
    RandomSource random(random_.next());
    const std::size_t number = attempts_[subject]++;
    Attempt attempt{context, watch, effort_, kernels_, geometry_for(goal, number, share, random),
                    number,  share, random};
    spent += share + attempt.geometry.work;
    return attempt;
  };
  for (const SearchTask* task : ranked) {
    if (spent > work || effort_.expired()) break;
    for (const Goal& goal : task->goals) {
      if (planned.insert(subject_of(goal)).second)
        jobs.emplace_back([&goal, attempt = prepare(subject_of(goal), goal)] {
          return search_extreme(goal, attempt);
        });
    }
    for (const WantedValues& wanted : task->wanted) {
      jobs.emplace_back(
          [&wanted, attempt = prepare(subject_of(wanted), {wanted.measure, wanted.channel})] {
            return search_value(wanted, attempt);
          });
    }
  }
  run(jobs, "searching for inputs");
}

// A wide round by what the proof leaves room for, then narrow ones where most was reached.
void Search::search_widest(const Proof& proof, std::span<const Measure> measures, double work) {
  constexpr std::size_t wide = 48;
  constexpr std::size_t narrow = 2;
  constexpr std::size_t narrow_rounds = 6;
  if (!can_run()) return;
  const double decodes = work / geometries_.at_most({}, 0).work;
  if (decodes < 2) return;
  const std::size_t rounds = decodes < 4 * narrow_rounds ? 0 : narrow_rounds;
  for (std::size_t round = 0; round <= rounds && !effort_.expired(); ++round) {
    std::vector<SearchTask> tasks;
    for (const Measure& measure : measures) {
      std::vector<SearchTask> own;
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
      std::ranges::stable_sort(own, std::greater<>(), &SearchTask::priority);
      own.resize(std::min(own.size(), round == 0 ? wide : narrow));
      tasks.insert(tasks.end(), own.begin(), own.end());
    }
    run_tasks(proof, tasks, wide, round == 0 ? work / 2 : work / 2 / narrow_rounds);
  }
}

}  // namespace wai::bounds
