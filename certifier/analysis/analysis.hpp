// analysis/ gathers what is known of a graph: the intervals that are certified, the tighter ones
// that are proved, and the values that are attained. Start here, where a model is proved and
// searched. facts.hpp is what conditions read of that, and figures.hpp what reports show of it.
#pragma once

#include "bounds/search/search.hpp"
#include "certifier/analysis/facts.hpp"
#include "certifier/analysis/input_range.hpp"

namespace wai::audit {

// How long an audit goes on.
enum class Depth : std::uint8_t {
  outcome,     // until that is known
  figures,     // and then a little, for the other nodes and for the table of widths
  every_node,  // for a fixed amount of work, while any node is open
  time_limit,  // until then, while a search could settle a node
};

struct Settings {
  std::uint64_t seed = 1;
  bounds::Effort effort{};
  // Scales the counted work of proofs and searches.
  double share = 1;
  InputRanges input_ranges{};
  Depth depth = Depth::figures;
  // Starts the time limit afresh, for a further target.
  std::function<void()> restart_clock = [] {};
  // How much of the time limit has gone, where 1 is all of it.
  std::function<double()> time_spent = [] { return 0.0; };
};

// For one of a set's graphs. Two graphs get twice the work of one, and more get no more.
inline Settings shared_among(Settings settings, std::size_t graphs) {
  settings.share *= std::min(1.0, 2 / static_cast<double>(graphs));
  return settings;
}

constexpr std::string_view out_of_time =
    "The time limit ended the work early, so more might be proved or found; --time-limit raises "
    "it.";

// Each step throws a Bug if a real value lies outside a proved interval.
class Analysis {
 public:
  // Proves one interval for each channel.
  Analysis(const whg1::LoadedGraph& loaded, const report::CertifiedGraph& certified,
           const Settings& settings);

  GraphFacts facts() const;
  Depth depth() const { return settings_.depth; }

  // All nodes, in parts so small that the evidence of one takes little memory. Most graphs are one.
  const std::vector<bounds::Stretch>& stretches() const { return stretches_; }
  // Whether one whole decode is more work than all patterns may take at a share of 1.
  bool outgrows_patterns() const;
  // See Search::focus_on().
  void focus_on(bounds::Stretch nodes);

  // `share` is of the work that the settings allow to that stage.

  // Linear bounds for these nodes, for those of earlier calls, and for all that feeds them. False
  // if that could add nothing to what is proved.
  bool tighten(const std::set<NodeId>& nodes, double share, double share_if_capped = 1);
  void try_patterns(std::span<const bounds::SearchTask> tasks, std::size_t count, double share = 1);
  void run_tasks(std::span<const bounds::SearchTask> tasks, std::size_t breadth, double share);
  // Looks for the widest accumulator, or other intermediate, of each of these nodes.
  void search_widest(const std::set<NodeId>& nodes, double share);

  // Clauses on where a cap, or the graph itself, cut the work short.
  std::vector<std::string> caveats() const;

 private:
  void test_proof_against_evidence(bounds::Stretch nodes) const;
  const whg1::Graph& searched() const { return before_cuts_ ? *before_cuts_ : loaded_.graph; }

  const whg1::LoadedGraph& loaded_;
  const Settings& settings_;
  const report::CertifiedGraph& certified_;
  Wiring wiring_;
  std::vector<bounds::Stretch> stretches_;
  bounds::Stretch focus_;
  bounds::Proof proof_;
  std::set<NodeId> tightened_;
  double tightened_with_ = 0;  // the share of that proof, unless the clock cut it short
  std::optional<whg1::Graph> before_cuts_;  // of a graph that has a cut
  std::optional<bounds::Search> search_;    // only for a graph that may be run
  bounds::Evidence no_evidence_;
};

}  // namespace wai::audit
