// The faults that a kit is to expose, each in one node, and how near the search has come to each.
#pragma once

#include "certifier/kit/risks.hpp"
#include "certifier/kit/simulator.hpp"

namespace wai::kit {

using SharedSequence = std::shared_ptr<const Sequence>;

struct Goal {
  Fault fault;
  std::vector<Risk> risks{};
  std::set<std::size_t> exposers{};  // among the kept inputs
  bool is_covered = false;           // by the inputs that are chosen
  bool is_settled = false;           // so many expose it that no further one is needed
  SharedSequence nearest{};          // the latest input on which it got furthest
  std::size_t depth = 0;
  std::size_t tries = 0;  // of inputs made for it
  double wasted = 0;      // the work of following it to where it was hidden

  bool is_harmless() const { return risks.empty(); }
  bool is_open() const { return !is_covered && !is_harmless(); }
  // The search tries the other faults first.
  bool is_unusual() const;
};

// The sum of a node that needs the most bits so far.
struct WidestSum {
  std::int64_t t = 0;
  Risk where{};
  SharedSequence sequence{};

  Bits bits() const { return bounds::Number(t).bits(); }
  bool is_narrower_than(std::int64_t other) const {
    return std::max(t, ~t) < std::max(other, ~other);
  }
};

class Goals {
 public:
  Goals(const whg1::Graph& graph, const audit::GraphFacts& facts, const bounds::Effort& effort);

  std::vector<Goal> all;
  std::map<NodeId, WidestSum> widest;  // of each node that sums

  void add_fixed_faults();
  // For the widths that were reached since the last call.
  void add_accumulator_faults();

  // Converters give a dead channel a huge bias. Every input tests that sum alike.
  bool is_constant(NodeId id, std::uint32_t channel) const;
  std::vector<Risk> worth_aiming_at(std::vector<Risk> risks, NodeId id) const;

 private:
  // Gives the goal, unless the node cannot have the fault.
  Goal* add_goal(const fault::Kind& kind, NodeId id);

  const whg1::Graph& graph_;
  const audit::GraphFacts& facts_;
  const bounds::Effort& effort_;
  std::map<NodeId, Bits> bits_with_faults_;
};

}  // namespace wai::kit
