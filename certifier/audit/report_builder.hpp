// From the judgements of each graph to the report that a buyer forwards.
#pragma once

#include "certifier/audit/settle.hpp"
#include "report/verdict.hpp"

namespace wai::audit {

// How the report is to name things.
struct Names {
  std::string file;
  std::string model_words{};  // the model as a command line has it
  std::optional<std::string> witness_folder{};
};

struct WitnessFile {
  std::string name;  // within the witness folder
  std::string text;
};

struct Audit {
  report::Report report;
  std::vector<WitnessFile> witnesses;
};

// What the audit had to go by.
enum class Basis : std::uint8_t { model, certificate, trusted_certificate };

class ReportBuilder {
 public:
  ReportBuilder(const Target& target, Names names, Basis basis)
      : target_(target), names_(std::move(names)), basis_(basis) {}

  // The chart has a node for each judgement.
  void add_graph(report::Chart chart, const Judgements& judgements);
  // On the certificate itself. One that does not hold takes over the headline.
  void add_certificate_findings(std::vector<report::Finding> findings);
  void add_caveat(std::string sentence) { caveats_.push_back(std::move(sentence)); }

  // `verdict` is the standard's, and is null for a certificate that could not be read.
  Audit finish(const report::Verdict* verdict, std::string_view set_digest) &&;

 private:
  struct Worst {
    Outcome outcome = Outcome::holds;
    std::string cause{};
  };

  report::Finding finding_of(const std::string& graph, const report::NodeFigures& node,
                             const Objection& objection);
  void add_witnesses(const Objection& objection, report::Finding& finding);
  std::string headline(const report::Verdict* verdict) const;

  const Target& target_;
  Names names_;
  Basis basis_;
  Audit audit_;
  Worst worst_node_;
  Worst worst_of_certificate_;
  std::map<Rewrite, std::vector<std::string>> rewrites_;  // the nodes that hold by each
  std::vector<std::string> caveats_;
  std::map<std::string, std::size_t> witness_names_;
  std::size_t witness_bytes_ = 0;
};

}  // namespace wai::audit
