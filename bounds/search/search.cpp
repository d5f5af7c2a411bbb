#include "bounds/search/search.hpp"

#include <fmt/format.h>

#include <cmath>
#include <mutex>
#include <numeric>

#include "bounds/search/patterns.hpp"

namespace wai::bounds {
namespace {

// Jobs between two reports of progress.
constexpr std::size_t batch_size = 16;

constexpr double most_attempt_work = 3e8;
constexpr double usual_attempt_work = 3e7;

// Planning one node of a decode.
constexpr double planning_work = 300;
// A decode of no more work than this is worth one try on any budget.
constexpr double trifling_work = 2e7;
// For a whole decode, where the graph has no smaller one.
constexpr UInt128 most_pattern_bytes = 5 * light_bytes;
// Watching a term takes ten times as long as adding it, and to a pattern one position is as good as
// another.
constexpr std::size_t terms_per_pattern = std::size_t{1} << 22U;

auto subject_of(const Goal& goal) {
  return std::tuple(goal.measure, goal.channel, static_cast<int>(goal.direction));
}
auto subject_of(const WantedValues& wanted) {
  return std::tuple(wanted.measure, wanted.channel, 0);
}

}  // namespace

Search::Search(const whg1::Graph& graph, const GraphBounds& certified, std::uint64_t seed,
               const Effort& effort)
    : graph_(graph),
      effort_(effort),
      makers_(makers_of(graph)),
      checked_(may_be_refused(graph, certified)),
      geometries_(graph, effort),
      random_(seed) {}

void Search::focus_on(Stretch nodes) {
  if (std::exchange(focus_, nodes) != nodes) evidence_.forget_channels();
}

Watch Search::watch_for(std::span<const SearchTask> tasks) const {
  Watch watch{focus_};
  for (const SearchTask& task : tasks) {
    watch.tensors.insert(graph_.nodes[task.node].inputs.begin(),
                         graph_.nodes[task.node].inputs.end());
    for (const Goal& goal : task.goals) {
      watch.tensors.insert(output_of(graph_, goal.measure));
      if (goal.measure.kind == Measure::Kind::terms) watch.terms.insert(goal.measure);
      if (goal.clipping) watch.wanted_sums.emplace(std::pair(goal.measure, goal.channel), &goal);
    }
    for (const WantedValues& wanted : task.wanted)
      watch.wanted.emplace(wanted.measure.node, &wanted);
  }
  return watch;
}

// Merging in the jobs' order makes ties fall the same way on any number of cores.
void Search::run(std::span<const Job> jobs, std::string_view activity) {
  for (std::size_t first = 0; first < jobs.size() && !effort_.expired(); first += batch_size) {
    effort_.progress(fmt::format("{}: {} of {}", activity, first, jobs.size()));
    std::mutex merging;
    std::map<std::size_t, Evidence> waiting;
    std::size_t merged = 0;
    effort_.for_each(std::min(batch_size, jobs.size() - first), [&](std::size_t i) {
      Evidence found = effort_.expired() ? Evidence() : jobs[first + i]();
      const std::scoped_lock lock(merging);
      waiting.emplace(i, std::move(found));
      for (; waiting.contains(merged); ++merged) evidence_.merge(waiting.extract(merged).mapped());
    });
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

std::optional<Geometry> Search::affordable_part(const SearchContext& context,
                                                const Geometry& geometry, double most_work,
                                                UInt128 most_bytes) const {
  constexpr std::int64_t positions = 4;
  if (geometry.work <= most_work && geometry.peak_bytes() <= most_bytes) return geometry;
  std::optional<Geometry> latest;
  for (std::uint32_t first = focus_.first.value,
                     end = std::min(focus_.end, graph_.nodes.end_id()).value;
       first < end;) {
    const NodeId id{std::midpoint(first, end)};
    const TensorId output = graph_.nodes[id].outputs.front();
    auto part = narrowed(context, geometry, output,
                         middle_of(whole(geometry.plan[output]), positions), most_work);
    if (part && part->peak_bytes() <= most_bytes) {
      latest = std::move(part);
      first = id.value + 1;
    } else {
      end = id.value;
    }
  }
  return latest;
}

void Search::try_patterns(const Proof& proof, std::span<const SearchTask> tasks, std::size_t count,
                          double work) {
  if (!can_run() || effort_.expired()) return;
  const SearchContext context{graph_, proof, makers_, checked_};
  Watch watch = watch_for(tasks);
  watch.terms_per_node = terms_per_pattern;
  constexpr std::size_t usual_index = 11;
  const double share = work / static_cast<double>(count);
  // Some bounds grow with the size, and some are met only at the borders of a small input.
  const std::array sizes{
      std::pair(Geometries::SizeIndex{usual_index, usual_index}, share),
      std::pair(Geometries::SizeIndex(), 0.0),
      std::pair(graph_.sized() ? geometries_.top() : Geometries::SizeIndex{2, 2}, share * 8)};
  std::map<std::size_t, std::optional<Geometry>> geometries;
  std::vector<Job> jobs;
  for (double spent = 0; jobs.size() < count; ++patterns_tried_) {
    const auto [entry, is_new] =
        geometries.try_emplace(patterns_tried_ / pattern_count % sizes.size());
    if (const auto& [index, most_work] = sizes.at(entry->first); is_new) {
      const Geometry all = geometries_.at_most(index, most_work, light_bytes);
      entry->second =
          affordable_part(context, all, std::max(work, trifling_work), most_pattern_bytes);
      // An open verdict is worth more memory than a figure.
      if (!entry->second && !tasks.empty())
        entry->second = affordable_part(context, all, work, replay_cost_limit.peak_bytes);
    }
    if (!entry->second) break;
    const Geometry& geometry = *entry->second;
    spent += geometry.work;
    if (spent > work && jobs.size() >= (tasks.empty() ? 1U : 2U)) break;
    jobs.emplace_back([&, share, number = patterns_tried_, seed = random_.next()] {
      RandomSource random(seed);
      whg1::Request request =
          request_of(graph_, geometry, static_cast<Pattern>(number % pattern_count), random);
      vary_scalars(request.scalars, random, number % 4 == 3 && !geometry.field);
      Evidence evidence;
      const auto is_accepted = [&](const whg1::Request& one) {
        const Replayed replayed =
            replay({graph_, makers_, geometry, one, repeats_within(graph_, geometry, share)}, watch,
                   effort_);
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

const Search::Cover& Search::cover_of(const SearchContext& context, TensorId tensor) {
  const auto [known, is_new] = covers_.try_emplace(tensor);
  if (!is_new) return known->second;
  const Geometries::SizeIndex size = covering(graph_, makers_, geometries_, tensor);
  const Geometry all = geometries_.at_most(size, covering_work);
  const auto part = narrowed(context, all, tensor, middle_of(whole(all.plan[tensor]), 1), all.work);
  const Geometry& least = part ? *part : all;
  return known->second = {
             size, suits_attempt(least) ? least.work : std::numeric_limits<double>::infinity()};
}

Geometry Search::geometry_for(const Goal& goal, Geometries::SizeIndex index, std::size_t attempt,
                              double work, RandomSource& random) {
  const Measure& measure = goal.measure;

  if (attempt % 4 == 1) index = {random.below(index.height + 1), random.below(index.width + 1)};
  if (attempt % 4 == 2) index = {index.height + 1, index.width + 1};
  const bool largest = attempt % 4 == 3 && graph_.sized();
  Geometry geometry = largest ? geometries_.at_most(geometries_.top(), work, light_bytes)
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
  const SearchContext context{graph_, proof, makers_, checked_};
  const Watch watch = watch_for(tasks);
  const std::vector<const SearchTask*> ranked = chosen(tasks, breadth);
  std::size_t searches = 1;
  for (const SearchTask* task : ranked) searches += task->goals.size() + task->wanted.size();
  const double share = std::min(work / static_cast<double>(searches) / 2, most_attempt_work);

  std::vector<Job> jobs;
  std::set<Subject> planned;
  double spent = 0;
  const auto add = [&](const Subject& subject, const Goal& goal,
                       std::function<Evidence(Attempt)> search) {
    const Cover& cover = cover_of(context, output_of(graph_, goal.measure));
    if (cover.work > std::max(work, trifling_work)) return;
    RandomSource random(random_.next());
    const std::size_t number = attempts_[subject]++;
    Attempt attempt{
        context, watch, effort_, kernels_, geometry_for(goal, cover.size, number, share, random),
        number,  share, random};
    spent += share + std::min(attempt.geometry.work, Attempt::worth_narrowing * cover.work);
    jobs.emplace_back(
        [search = std::move(search), attempt = std::move(attempt)] { return search(attempt); });
  };
  for (const SearchTask* task : ranked) {
    if (spent > work || effort_.expired()) break;
    spent += planning_work * static_cast<double>(graph_.nodes.size());
    for (const Goal& goal : task->goals) {
      if (planned.insert(subject_of(goal)).second)
        add(subject_of(goal), goal, std::bind_front(search_extreme, std::cref(goal)));
    }
    for (const WantedValues& wanted : task->wanted)
      add(subject_of(wanted), {wanted.measure, wanted.channel},
          std::bind_front(search_value, std::cref(wanted)));
  }
  run(jobs, "searching for inputs");
}

// A wide round by what the proof leaves room for, then narrow ones where most was reached.
void Search::search_widest(const Proof& proof, std::span<const Measure> measures, double work) {
  constexpr double most_wide = 48;
  constexpr std::size_t narrow = 2;
  constexpr double most_narrow_rounds = 6;
  if (!can_run() || measures.empty()) return;
  // A few whole ascents get further than many that are cut short.
  const double attempts = work / 2 / static_cast<double>(measures.size()) /
                          std::min(100 * least_work(), usual_attempt_work);
  const auto wide = static_cast<std::size_t>(std::clamp(attempts, 2.0, most_wide));
  const auto rounds = static_cast<std::size_t>(std::clamp(attempts / 4, 1.0, most_narrow_rounds));
  for (std::size_t round = 0; round <= rounds && !effort_.expired(); ++round) {
    std::vector<SearchTask> tasks;
    for (const Measure& measure : measures) {
      std::vector<SearchTask> own;
      const std::optional<Extremes> reached = evidence_.overall(measure);
      const SharedNodeProof node = proof.of(measure.node);
      for (const ChannelProof& run : node->runs) {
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
    run_tasks(proof, tasks, wide, round == 0 ? work / 2 : work / 2 / static_cast<double>(rounds));
  }
}

}  // namespace wai::bounds
