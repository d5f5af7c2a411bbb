// Each round makes a batch of inputs for the faults that are still open, tries them, and keeps
// those that expose one. A greedy cover of the kept inputs then says which faults are open for the
// next.
#include "certifier/kit/choice.hpp"

#include <fmt/format.h>

#include <cmath>

#include "certifier/kit/inputs.hpp"
#include "report/printable.hpp"

namespace wai::kit {
namespace {

using bounds::Pattern;
using bounds::RandomSource;
using SharedSequence = std::shared_ptr<const Sequence>;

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
constexpr std::size_t most_risks = 256;
// A fault that so many kept inputs expose needs no further one.
constexpr std::size_t enough_exposers = 3;
constexpr std::uint32_t usual_multiplier_width = 15;
constexpr std::array<std::uint32_t, 3> multiplier_widths{7, usual_multiplier_width, 24};

struct Goal {
  Fault fault;
  std::vector<Risk> risks{};
  std::set<std::size_t> exposers{};  // among the kept inputs
  bool is_covered = false;
  SharedSequence nearest{};  // the latest input on which it got furthest
  std::size_t depth = 0;
  std::size_t tries = 0;  // of inputs made for it
  double wasted = 0;      // the work of following it to where it was hidden

  bool is_harmless() const { return risks.empty(); }
};

struct Kept {
  SharedSequence sequence;
  std::vector<std::size_t> exposes{};
  std::string_view pattern{};  // of one that is in the kit whatever it exposes
};

// The sum of a node that needs the most bits so far.
struct WidestSum {
  std::int64_t t = 0;
  Risk where{};
  SharedSequence sequence{};
  Bits bits_with_faults{};
};

struct Reach {
  std::size_t goal;
  std::size_t depth;
  double wasted;
};

struct Tried {
  SharedSequence sequence{};  // null if the model refuses it
  std::vector<std::pair<NodeId, WidestSum>> sums{};
  std::vector<Reach> reaches{};
  std::vector<std::size_t> exposes{};
  double work = 0;
};

// It rises with the bits that a sum needs.
std::int64_t width_rank(std::int64_t t) { return t < 0 ? -(t + 1) : t; }

bool is_unusual(const Fault& fault) {
  const auto* cut = std::get_if<fault::Multiplier>(&fault.kind);
  return cut != nullptr && cut->bits.value > usual_multiplier_width;
}

class Chooser {
 public:
  Chooser(const Simulator& simulator, const audit::GraphFacts& facts, const Wishes& wishes)
      : simulator_(simulator),
        graph_(simulator.graph()),
        facts_(facts),
        effort_(wishes.settings.effort),
        settings_(wishes.settings),
        decodes_(simulator.has_state() ? std::min(decodes_with_state, wishes.count) : 1),
        places_(wishes.count / decodes_),
        inputs_(simulator, facts, choose_geometry(graph_, wishes.size), decodes_, effort_),
        random_(wishes.settings.seed) {
    for (NodeId id; id < graph_.nodes.end_id(); ++id.value) {
      if (Fault{fault::Float32()}.is_at(graph_, id)) widest_[id];
    }
  }

  Choice run() && {
    add_patterns();
    widen_sums();
    add_fixed_faults();
    add_accumulator_faults();
    try_again(chosen_);
    while (has_work(1, time_for_search) && search_further()) {
      add_accumulator_faults();
      cover();
    }
    fill_up();
    return described();
  }

 private:
  using Maker = std::function<Sequence(RandomSource&, double& work)>;
  enum class Against : std::uint8_t { no_fault, likely_faults, all_open_faults };

  bool has_work(double share_of_work, double share_of_time) {
    if (spent_ >= share_of_work * all_work * settings_.share) return false;
    const bool is_late = settings_.time_spent() >= share_of_time;
    is_hurried_ = is_hurried_ || is_late;
    return !is_late;
  }

  // Trying inputs

  // A graph may declare far more than its checks let through.
  std::optional<Recording> record_within_checks(Sequence& sequence) const {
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
    if (!graph_.scalars.empty() && is_accepted(sequence = inputs_.with_plain_scalars(sequence)))
      return recording;
    const auto shrunk = bounds::shrunk_until(
        graph_, sequence.front(),
        [&](const whg1::Request& one) { return is_accepted(Sequence(decodes_, one)); });
    if (shrunk) sequence.assign(decodes_, *shrunk);
    return recording;
  }

  // Converters give a dead channel a huge bias. Every input tests that sum alike.
  bool is_constant(NodeId id, std::uint32_t channel) const {
    const Interval& values = facts_.proved.tensors[graph_.nodes[id].outputs.front()].at(channel);
    return values.lo == values.hi;
  }

  std::vector<Risk> worth_aiming_at(std::vector<Risk> risks, NodeId id) const {
    std::erase_if(risks, [&](const Risk& risk) { return is_constant(id, risk.channel); });
    return risks;
  }

  void note_sums(const Recording& recording, Tried& tried) const {
    for (const auto& [id, known] : widest_) {
      WidestSum found = known;
      for (const DecodeRecord& decode : recording) {
        const std::vector<NodeRecord::Element>& elements = decode.nodes[id].elements;
        const std::size_t plane = decode.plan[graph_.nodes[id].outputs.front()].height *
                                  std::size_t{decode.plan[graph_.nodes[id].outputs.front()].width};
        for (std::size_t i = 0; i < elements.size(); ++i) {
          const std::int64_t t = elements[i].t;
          const auto channel = static_cast<std::uint32_t>(i / plane);
          if (width_rank(t) > width_rank(found.t) && !is_constant(id, channel))
            found = {t,
                     {channel, t < 0 ? bounds::Direction::down : bounds::Direction::up},
                     tried.sequence};
        }
      }
      if (found.t != known.t) tried.sums.emplace_back(id, found);
    }
  }

  void test(std::size_t goal, const Recording& recording, Tried& tried) const {
    if (effort_.expired()) return;
    const Effect effect = simulator_.effect_of(goals_[goal].fault, recording);
    tried.work += effect.work;
    tried.reaches.push_back({goal, effect.depth, effect.is_exposed ? 0 : effect.work});
    if (effect.is_exposed) tried.exposes.push_back(goal);
  }

  Tried try_one(const Maker& make, RandomSource random, Against against,
                std::optional<std::size_t> own) const {
    constexpr double patience = 6e7;
    Tried tried;
    Sequence sequence = make(random, tried.work);
    const Sequence made = sequence;
    const std::optional<Recording> recording = record_within_checks(sequence);
    tried.work +=
        inputs_.work() * (recording && sequence.front().inputs == made.front().inputs ? 1 : 6);
    if (!recording) return tried;
    tried.sequence = std::make_shared<const Sequence>(std::move(sequence));
    note_sums(*recording, tried);
    if (against == Against::no_fault) return tried;
    for (std::size_t i = 0; i < goals_.size(); ++i) {
      // Following a fault that is always hidden in the end would take all the work.
      const bool is_due = against == Against::all_open_faults || own == i ||
                          random.one_in(1 + static_cast<std::size_t>(goals_[i].wasted / patience));
      if (is_open(goals_[i]) && is_due) test(i, *recording, tried);
    }
    // It may then take the place of an input that exposes little.
    for (std::size_t i = 0;
         i < goals_.size() && !tried.exposes.empty() && against == Against::likely_faults; ++i) {
      if (goals_[i].is_covered && is_rare(goals_[i])) test(i, *recording, tried);
    }
    return tried;
  }

  struct Job {
    Maker make;
    std::optional<std::size_t> goal{};
  };

  std::vector<Tried> try_all(std::span<const Job> jobs, Against against) {
    effort_.progress(fmt::format(
        "choosing vectors: {} open",
        report::counted(static_cast<std::size_t>(std::ranges::count_if(goals_, is_open)),
                        "fault")));
    std::vector<Tried> all(jobs.size());
    const std::uint64_t seed = random_.next();
    effort_.for_each(jobs.size(), [&](std::size_t i) {
      all[i] =
          try_one(jobs[i].make, RandomSource(RandomSource(seed + i).next()), against, jobs[i].goal);
    });
    for (const Tried& tried : all) {
      spent_ += tried.work;
      for (const auto& [id, sum] : tried.sums) {
        WidestSum& known = widest_.at(id);
        if (width_rank(sum.t) > width_rank(known.t))
          known = {sum.t, sum.where, sum.sequence, known.bits_with_faults};
      }
      for (const auto& [index, depth, wasted] : tried.reaches) {
        Goal& goal = goals_[index];
        goal.wasted += wasted;
        if (depth != 0 && depth >= goal.depth)
          std::tie(goal.depth, goal.nearest) = std::pair(depth, tried.sequence);
      }
    }
    return all;
  }

  void credit(std::size_t kept, const Tried& tried) {
    for (const std::size_t goal : tried.exposes) {
      if (goals_[goal].exposers.insert(kept).second) kept_[kept].exposes.push_back(goal);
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
        for (const std::size_t goal : all[i].exposes) goals_[goal].is_covered = true;
      }
    }
  }

  // The steps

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
      for (const auto& [id, widest] : widest_) {
        const Fault wraps{
            fault::Accumulator{bounds::Number(widest.t).bits(), audit::Overflow::wrap}, id};
        std::vector<Risk> risks =
            worth_aiming_at(risks_of(wraps, facts_, ~std::size_t{0}, effort_), id);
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

  // Gives the goal, unless the node cannot have the fault.
  Goal* add_goal(const fault::Kind& kind, NodeId id) {
    const Fault fault{kind, id};
    if (!fault.is_at(graph_, id)) return nullptr;
    return &goals_.emplace_back(Goal{fault, risks_of(fault, facts_, most_risks, effort_)});
  }

  // Another rounding of an imported operator's inner step hardly ever changes its result.
  void add_fixed_faults() {
    for (NodeId id; id < graph_.nodes.end_id(); ++id.value) {
      if (has_duty(graph_.nodes[id].origin.get(), whg1::Origin::Duty::inner_step)) continue;
      for (const whg1::Rounding rounding : board_roundings) add_goal(fault::Rounding{rounding}, id);
      const whg1::Requant* block = requant_of(graph_.nodes[id].op);
      for (const std::uint32_t bits : multiplier_widths) {
        for (const whg1::Rounding cut : {whg1::Rounding::half_up, whg1::Rounding::floor}) {
          add_goal(fault::Multiplier{{bits}, cut}, id);
          // Only a second rounding depends on the shift itself.
          if (block != nullptr && block->rounding == whg1::Rounding::twice &&
              bits == usual_multiplier_width)
            add_goal(fault::Multiplier{{bits}, cut, false}, id);
        }
      }
      for (const fault::Kind& kind : {fault::Kind(fault::Partial()),
                                      {fault::Partial{true}},
                                      {fault::Float32()},
                                      {fault::Policy()}})
        add_goal(kind, id);
    }
  }

  // One bit too short for the widest sum so far. Where that is harmless, shorter ones until one is
  // not.
  void add_accumulator_faults() {
    for (auto& [id, widest] : widest_) {
      const Bits reached = bounds::Number(widest.t).bits();
      const Bits known = std::max(std::exchange(widest.bits_with_faults, reached), Bits{2});
      for (fault::Accumulator kind :
           {fault::Accumulator{reached, audit::Overflow::wrap},
            {reached, audit::Overflow::saturate},
            {reached, audit::Overflow::saturate, {Adding::Order::weights}}}) {
        while (kind.bits > known) {
          --kind.bits.value;
          Goal& goal = *add_goal(kind, id);
          goal.nearest = widest.sequence;
          if (!goal.is_harmless()) break;
          goals_.pop_back();  // it would read as a claim about every order of adding
        }
      }
    }
  }

  static bool is_open(const Goal& goal) { return !goal.is_covered && !goal.is_harmless(); }

  bool is_rare(const Goal& goal) const {
    return goal.exposers.size() < enough_exposers &&
           std::ranges::none_of(patterns_,
                                [&](std::size_t kept) { return goal.exposers.contains(kept); });
  }

  Sequence input_for(const Goal& goal, std::size_t tries, RandomSource& random, double& work) {
    const std::size_t roll = random.below(8);
    if (goal.nearest && tries == 1 && goal.depth == 0) return *goal.nearest;
    if (goal.nearest && roll < 4) return inputs_.varied(*goal.nearest, any_input(random), random);
    if (roll == 4 || (goal.depth > 1 && roll < 7)) return any_input(random);
    const std::vector<Risk> risks = worth_aiming_at(goal.risks, goal.fault.node.value());
    if (risks.empty()) return any_input(random);
    Risk risk = risks[random.below(risks.size())];
    if (const Risk& other = risks[random.below(risks.size())]; abs(other.bound) > abs(risk.bound))
      risk = other;
    if (std::holds_alternative<fault::Accumulator>(goal.fault.kind) && random.one_in(2))
      risk = widest_.at(goal.fault.node.value()).where;
    return inputs_.aimed(goal.fault, risk, any_input(random), random, work);
  }

  // False once no open fault is worth another try.
  bool search_further() {
    std::vector<Job> jobs;
    while (jobs.size() < batch_size) {
      std::optional<std::size_t> next;
      const auto rank = [&](std::size_t i) {
        return std::pair(goals_[i].tries + (is_unusual(goals_[i].fault) ? head_start : 0),
                         !goals_[i].nearest);
      };
      for (std::size_t k = 0, start = random_.next(); k < goals_.size(); ++k) {
        const std::size_t i = (start % goals_.size() + k) % goals_.size();
        if (is_open(goals_[i]) && (!next || rank(i) < rank(*next))) next = i;
      }
      if (!next || goals_[*next].tries++ >= most_tries_for_fault) break;
      jobs.push_back(
          {[this, goal = *next, tries = goals_[*next].tries](RandomSource& random, double& work) {
             return input_for(goals_[goal], tries, random, work);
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
    std::vector<double> worth(goals_.size(), 1);
    for (Goal& goal : goals_) goal.is_covered = false;
    chosen_.clear();
    const auto choose = [&](std::size_t kept) {
      chosen_.push_back(kept);
      for (const std::size_t goal : kept_[kept].exposes) {
        goals_[goal].is_covered = true;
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
    const Fault& rarest = goals_[std::ranges::min(kept.exposes, {}, [&](std::size_t goal) {
                            return goals_[goal].exposers.size();
                          })].fault;
    return fmt::format("differs if at node {} {}", rarest.node.value().value, rarest.words());
  }

  Choice described() const {
    using Status = JudgedFault::Status;
    Choice choice{.is_hurried = is_hurried_ || effort_.expired()};
    for (const std::size_t kept : chosen_)
      choice.sequences.push_back({*kept_[kept].sequence, purpose_of(kept_[kept])});
    for (const Goal& goal : goals_)
      choice.faults.push_back(
          {goal.fault, goal.is_covered ? Status::exposed
                                       : (goal.is_harmless() ? Status::harmless : Status::left)});
    std::ranges::stable_sort(choice.faults, {},
                             [](const JudgedFault& one) { return one.fault.node; });
    return choice;
  }

  const Simulator& simulator_;
  const whg1::Graph& graph_;
  const audit::GraphFacts& facts_;
  const bounds::Effort& effort_;
  const audit::Settings& settings_;
  std::size_t decodes_;  // in a sequence
  std::size_t places_;   // for sequences
  Inputs inputs_;
  RandomSource random_;

  std::map<NodeId, WidestSum> widest_;
  std::vector<Goal> goals_;
  std::vector<Kept> kept_;
  std::vector<std::size_t> patterns_;  // these and the next are positions among the kept
  std::vector<std::size_t> chosen_;
  double spent_ = 0;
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
