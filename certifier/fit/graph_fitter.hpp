// One graph of a model with what is proved of it. It proves more only while that may pay.
#pragma once

#include "certifier/fit/fit.hpp"
#include "certifier/fit/obstacles.hpp"
#include "certifier/fit/policies.hpp"

namespace wai::fit {

class GraphFitter {
 public:
  // All must outlive it.
  GraphFitter(const certifier::Role& role, const report::CertifiedGraph& certified,
              Options& options, std::size_t graphs);

  // `samples` is called if harmless policies do not meet the goal and others are allowed.
  Repair repair(const std::function<SampleRanges()>& samples);
  Reasons reasons_for(const Repair& failed);
  // As audit::policy_changes(), by what is proved so far.
  std::optional<std::vector<report::Change>> changes_in(const certifier::Role& fitted) const;
  // The same for a graph that was fitted at another time.
  std::optional<std::vector<report::Change>> prove_changes_in(const certifier::Role& fitted);

 private:
  std::set<NodeId> nodes_to_prove(std::span<const Obstacle> obstacles) const;
  std::vector<Obstacle> obstacles_as_it_stands() const;

  const certifier::Role& role_;
  Options& options_;
  audit::Settings settings_;
  whg1::LoadedGraph loaded_;
  audit::Analysis analysis_;
};

}  // namespace wai::fit
