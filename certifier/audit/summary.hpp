// The parts of an audit's report that stand around its findings.
#pragma once

#include "certifier/conditions/judgement.hpp"

namespace wai::audit {

// What the audit had to go by.
enum class Basis : std::uint8_t { model, certificate, trusted_certificate };

struct Summary {
  std::string file;
  Basis basis;
  std::string inputs{};  // that the audit is limited to, in words
  bool limits_float_input = false;
  std::string to_fit{};  // the model and its ranges as `fit` takes them, if it can
  // Each is the first of the worst, and nothing if all hold.
  std::optional<std::pair<Outcome, std::string>> worst_node{};  // with its cause
  report::Rule cause{};                                         // of that
  std::optional<std::pair<Outcome, std::string>> short_of_headroom{};
  bool overflows_harmlessly = false;  // at a node that is short of headroom
  std::optional<report::Finding> certificate_fault{};
  std::optional<report::Finding> false_claim{};

  // Of the nodes that hold.
  std::vector<std::string> modes{};
  std::size_t nodes_in_another_mode = 0;  // than they could use without the headroom
  std::vector<report::Finding> rewrites{};

  std::vector<std::string> siblings{};  // on which the model would hold, in sentences
  std::vector<std::string> caveats{};

  // Of a foreign model.
  std::string cut_types{};
  bool has_open_cut = false;  // that is not left out
  std::string end_types{};    // of its float ends and its tail
  std::vector<std::string> omissions{};
  std::set<std::string> unjudged_types{};
};

// Adds the headline, the sections and the facts. `certificate` is null if it could not be read.
void summarise(const Summary& summary, const Target& target, const report::Certificate* certificate,
               report::Report& report);

}  // namespace wai::audit
