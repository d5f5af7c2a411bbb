// Each round makes a batch of inputs for the faults that are still open, tries them, and keeps
// those that expose one. A greedy cover of the kept inputs then says which faults are open for the
// next.
#include "certifier/kit/choice.hpp"

#include <fmt/format.h>

#include "certifier/kit/trials.hpp"

namespace wai::kit {
namespace {

using bounds::Pattern;
using bounds::RandomSource;

// In about nanoseconds of one core.
constexpr double all_work = 2.4e10;
constexpr double share_for_widths = 0.2;
// Of the time limit.
constexpr double time_for_widths = 0.3;
constexpr double time_for_search = 0.85;
constexpr double proof_share = 0.01;
constexpr std::size_t decodes_with_state = 4;
// It must not follow the number of cores.
constexpr std::size_t batch_size = 8;
constexpr std::size_t most_tries_for_width = 24;
constexpr std::size_t most_tries_for_fault = 400;
constexpr std::size_t head_start = 3;  // in tries, of the usual faults
// A fault that so many kept inputs expose needs no further one.
constexpr std::size_t enough_exposers = 3;

struct Kept {
  SharedSequence sequence;
  std::vector<std::size_t> exposes{};
  std::string_view pattern{};  // of one that is in the kit whatever it exposes
};

class Chooser {
 public:
  Chooser(const Simulator& simulator, const audit::GraphFacts& facts, const Wishes& wishes)
      : facts_(facts),
        effort_(wishes.settings.effort),
        settings_(wishes.settings),
        decodes_(simulator.has_state() ? std::min(decodes_with_state, wishes.count) : 1),
        places_(wishes.count / decodes_),
        inputs_(simulator, facts, choose_geometry(simulator.graph(), wishes.size), decodes_,
                effort_),
        goals_(simulator.graph(), facts, effort_),
        trials_(simulator, inputs_, goals_, effort_),
        random_(wishes.settings.seed) {}

  Choice run() && {
    add_patterns();
    widen_sums();
    goals_.add_fixed_faults();
    goals_.add_accumulator_faults();
    try_again(chosen_);
    while (has_work(1, time_for_search) && search_further()) {
      goals_.add_accumulator_faults();
      cover();
    }
    fill_up();
    return described();
  }

 private:
  bool has_work(double share_of_work, double share_of_time) {
    if (trials_.spent() >= share_of_work * all_work * settings_.share) return false;
    const bool is_late = settings_.time_spent() >= share_of_time;
    is_hurried_ = is_hurried_ || is_late;
    return !is_late;
  }

  std::vector<Tried> try_all(std::span<const Job> jobs, Against against) {
    return trials_.try_all(jobs, against, random_.next());
  }

  void credit(std::size_t kept, const Tried& tried) {
    for (const std::size_t goal : tried.exposes) {
      if (goals_.all[goal].exposers.insert(kept).second) kept_[kept].exposes.push_back(goal);
      goals_.all[goal].is_settled |=
          kept < patterns_.size() || goals_.all[goal].exposers.size() >= enough_exposers;
    }
  }

  std::size_t keep(const Tried& tried, std::string_view pattern = "") {
    kept_.push_back({tried.sequence, {}, pattern});
    credit(kept_.size() - 1, tried);
    return kept_.size() - 1;
  }

  static Job job_for(const SharedSequence& sequence) {
    return {[sequence](RandomSource&, double&) { return *sequence; }};
  }

  // Two at a time, since a fault that one exposes need not be tried on the next.
  void try_again(const std::vector<std::size_t>& kept) {
    for (std::size_t first = 0; first < kept.size() && !effort_.expired(); first += 2) {
      const auto own =
          std::span(kept).subspan(first, std::min<std::size_t>(2, kept.size() - first));
      std::vector<Job> jobs;
      for (const std::size_t one : own) jobs.push_back(job_for(kept_[one].sequence));
      const std::vector<Tried> all = try_all(jobs, Against::all_open_faults);
      for (std::size_t i = 0; i < own.size(); ++i) {
        credit(own[i], all[i]);
        for (const std::size_t goal : all[i].exposes) goals_.all[goal].is_covered = true;
      }
    }
  }

  // False if the model refuses it, or the kit has it already.
  bool add_pattern(Pattern pattern, std::string_view purpose) {
    Sequence made;
    const Job job{
        [&](RandomSource& random, double&) { return made = inputs_.patterned(pattern, random); }};
    const Tried tried = try_all({&job, 1}, Against::no_fault).front();
    if (!tried.sequence || is_chosen(*tried.sequence)) return false;
    const bool is_shrunk = tried.sequence->front().inputs != made.front().inputs;
    chosen_.push_back(
        keep(tried, is_shrunk ? "as much of a pattern as the model's checks accept" : purpose));
    return true;
  }

  bool is_chosen(const Sequence& sequence) const {
    return std::ranges::any_of(chosen_, [&](std::size_t kept) {
      return std::ranges::equal(*kept_[kept].sequence, sequence,
                                [](const auto& one, const auto& other) {
                                  return one.inputs == other.inputs && one.scalars == other.scalars;
                                });
    });
  }

  void add_patterns() {
    if (places_ > 2) {
      add_pattern(Pattern::least, "every input at its least value");
      add_pattern(Pattern::greatest, "every input at its greatest value");
    }
    for (std::size_t i = 0; i < std::min<std::size_t>((places_ + 8) / 16, 4); ++i)
      add_pattern(Pattern::uniform, "random inputs");
    patterns_ = chosen_;
  }

  Sequence any_input(RandomSource& random) const {
    if (!chosen_.empty() && random.one_in(4))
      return *kept_[chosen_[random.below(chosen_.size())]].sequence;
    if (!random.one_in(3)) return inputs_.textured(random);
    const std::array patterns{Pattern::uniform, Pattern::random_ends,
                              static_cast<Pattern>(random.below(bounds::pattern_count))};
    return inputs_.patterned(patterns.at(random.below(patterns.size())), random);
  }

  // By turns where most is proved, and where most was reached.
  void widen_sums() {
    for (std::size_t round = 0; round < most_tries_for_width; ++round) {
      std::vector<Job> jobs;
      for (const auto& [id, widest] : goals_.widest) {
        const Fault wraps{fault::Accumulator{widest.bits(), audit::Overflow::wrap}, id};
        std::vector<Risk> risks =
            goals_.worth_aiming_at(risks_of(wraps, facts_, ~std::size_t{0}, effort_), id);
        if (risks.empty()) continue;
        std::ranges::stable_sort(risks, std::greater<>(),
                                 [](const Risk& one) { return abs(one.bound); });
        const Risk risk =
            round % 3 == 1 ? widest.where : risks[(round - (round + 1) / 3) % risks.size()];
        jobs.push_back({[this, wraps, risk](RandomSource& random, double& work) {
          return inputs_.aimed(wraps, risk, any_input(random), random, work);
        }});
      }
      for (std::size_t first = 0; first < jobs.size(); first += batch_size) {
        if (!has_work(share_for_widths, time_for_widths)) return;
        try_all(std::span(jobs).subspan(first, std::min(batch_size, jobs.size() - first)),
                Against::no_fault);
      }
    }
  }

  Sequence input_for(const Goal& goal, std::size_t tries, RandomSource& random, double& work) {
    const std::size_t roll = random.below(8);
    if (goal.nearest && tries == 1 && goal.depth == 0) return *goal.nearest;
    if (goal.nearest && roll < 4) return inputs_.varied(*goal.nearest, any_input(random), random);
    if (roll == 4 || (goal.depth > 1 && roll < 7)) return any_input(random);
    const std::vector<Risk> risks = goals_.worth_aiming_at(goal.risks, goal.fault.node.value());
    if (risks.empty()) return any_input(random);
    Risk risk = risks[random.below(risks.size())];
    if (const Risk& other = risks[random.below(risks.size())]; abs(other.bound) > abs(risk.bound))
      risk = other;
    if (std::holds_alternative<fault::Accumulator>(goal.fault.kind) && random.one_in(2))
      risk = goals_.widest.at(goal.fault.node.value()).where;
    return inputs_.aimed(goal.fault, risk, any_input(random), random, work);
  }

  // False once no open fault is worth another try.
  bool search_further() {
    std::vector<Job> jobs;
    while (jobs.size() < batch_size) {
      std::optional<std::size_t> next;
      const auto rank = [&](std::size_t i) {
        return std::pair(goals_.all[i].tries + (goals_.all[i].is_unusual() ? head_start : 0),
                         !goals_.all[i].nearest);
      };
      for (std::size_t k = 0, start = random_.next(); k < goals_.all.size(); ++k) {
        const std::size_t i = (start % goals_.all.size() + k) % goals_.all.size();
        if (goals_.all[i].is_open() && (!next || rank(i) < rank(*next))) next = i;
      }
      if (!next || goals_.all[*next].tries++ >= most_tries_for_fault) break;
      jobs.push_back({[this, goal = *next, tries = goals_.all[*next].tries](RandomSource& random,
                                                                            double& work) {
                        return input_for(goals_.all[goal], tries, random, work);
                      },
                      next});
    }
    for (const Tried& tried : try_all(jobs, Against::likely_faults)) {
      if (!tried.exposes.empty()) keep(tried);
    }
    return !jobs.empty();
  }

  // A fault that is exposed twice counts a little, since a real board's may be a variant of it.
  void cover() {
    std::vector<double> worth(goals_.all.size(), 1);
    for (Goal& goal : goals_.all) goal.is_covered = false;
    chosen_.clear();
    const auto choose = [&](std::size_t kept) {
      chosen_.push_back(kept);
      for (const std::size_t goal : kept_[kept].exposes) {
        goals_.all[goal].is_covered = true;
        worth[goal] /= 1024;
      }
    };
    std::ranges::for_each(patterns_, choose);
    std::set<std::size_t> left;
    for (std::size_t kept = patterns_.size(); kept < kept_.size(); ++kept) left.insert(kept);
    while (chosen_.size() < places_ && !left.empty()) {
      const std::size_t best = std::ranges::max(left, {}, [&](std::size_t kept) {
        double sum = 0;
        for (const std::size_t goal : kept_[kept].exposes) sum += worth[goal];
        return sum;
      });
      left.erase(best);
      if (!is_chosen(*kept_[best].sequence)) choose(best);
    }
  }

  void fill_up() {
    for (std::size_t misses = 0; chosen_.size() < places_ && misses < bounds::pattern_count &&
                                 (chosen_.empty() || !effort_.expired());) {
      if (!add_pattern(static_cast<Pattern>(chosen_.empty() ? misses : 0), "random inputs"))
        ++misses;
    }
    if (chosen_.empty())
      throw Refusal(
          "its checks refused every input that was tried, so there is no vector to write");
    try_again(std::vector(chosen_));
  }

  std::string purpose_of(const Kept& kept) const {
    if (!kept.pattern.empty()) return std::string(kept.pattern);
    const Fault& rarest = goals_
                              .all[std::ranges::min(kept.exposes, {},
                                                    [&](std::size_t goal) {
                                                      return goals_.all[goal].exposers.size();
                                                    })]
                              .fault;
    return fmt::format("differs if at node {} {}", rarest.node.value().value, rarest.words());
  }

  Choice described() const {
    using Status = JudgedFault::Status;
    Choice choice{.is_hurried = is_hurried_ || effort_.expired()};
    for (const std::size_t kept : chosen_)
      choice.sequences.push_back({*kept_[kept].sequence, purpose_of(kept_[kept])});
    for (const Goal& goal : goals_.all)
      choice.faults.push_back(
          {goal.fault, goal.is_covered ? Status::exposed
                                       : (goal.is_harmless() ? Status::harmless : Status::left)});
    std::ranges::stable_sort(choice.faults, {},
                             [](const JudgedFault& one) { return one.fault.node; });
    return choice;
  }

  const audit::GraphFacts& facts_;
  const bounds::Effort& effort_;
  const audit::Settings& settings_;
  std::size_t decodes_;  // in a sequence
  std::size_t places_;   // for sequences
  Inputs inputs_;
  Goals goals_;
  Trials trials_;
  RandomSource random_;

  std::vector<Kept> kept_;
  std::vector<std::size_t> patterns_;  // these and the next are positions among the kept
  std::vector<std::size_t> chosen_;
  bool is_hurried_ = false;
};

}  // namespace

Choice choose_vectors(const Simulator& simulator, const report::CertifiedGraph& certified,
                      const Wishes& wishes) {
  const whg1::LoadedGraph loaded = simulator.role().load();
  audit::Analysis analysis(loaded, certified, wishes.settings);
  std::set<NodeId> all;
  for (NodeId id; id < simulator.graph().nodes.end_id(); ++id.value) all.insert(id);
  analysis.tighten(all, proof_share);
  const audit::GraphFacts facts = analysis.facts();
  return Chooser(simulator, facts, wishes).run();
}

}  // namespace wai::kit
