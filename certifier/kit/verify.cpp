#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bounds/search/field.hpp"
#include "certifier/kit/causes.hpp"
#include "report/printable.hpp"

namespace wai::kit {
namespace {

using report::Finding;
using report::Outcome;

constexpr std::uint64_t values_that_settle_a_slip = 100;
constexpr std::uint64_t usual_steps = 8;

// The earliest tensor that a board got wrong.
struct FirstDifference {
  NodeId node;
  const TestedSequence* sequence;
  std::size_t decode;
  std::set<TensorId> agreeing;  // in that decode
};

class Verifier {
 public:
  Verifier(const Simulator& simulator, const Results& results, const Folder& folder,
           const bounds::Effort& effort)
      : simulator_(simulator),
        graph_(simulator.graph()),
        makers_(bounds::makers_of(graph_)),
        results_(results),
        folder_(folder),
        effort_(effort) {
    for (const TestedSequence& sequence : results.sequences) {
      for (const TestedVector& vector : sequence.vectors) compare(vector);
    }
  }

  report::Report run() && {
    if (outputs_.values + layers_.values == 0 && !missing_.empty()) {
      throw Refusal(
          fmt::format("it holds no result at all; the first would be {}, or the same as .bin",
                      report::shortened(missing_.front(), 100)))
          .in_file(folder_.name);
    }
    report_.samples = outputs_;
    const std::string all = report::counted(vectors_, "vector");
    if (differing_vectors_ != 0) {
      const std::string why = add_causes();
      report_.headline = fmt::format(
          "{} on {} of {}: {}. {}",
          may_be_right() ? "It is not known whether the board is wrong, since ONNX leaves "
                           "requantisation to floating point. It differs from our arithmetic"
                         : "The board is wrong",
          differing_vectors_, all,
          outputs_.differing != 0
              ? outputs_.words_with_share()
              : "no output differs, but of the dumped layers, " + layers_.words_with_share("value"),
          why);
      if (may_be_right() && outputs_.largest > usual_steps)
        report_.headline +=
            " That is far more than the few steps by which runtimes usually differ, so suspect the "
            "board.";
    } else if (!missing_.empty()) {
      report_.headline = fmt::format(
          "The results that are there are right, but {} missing, so the test is not complete.",
          missing_.size() == 1 ? "1 output is" : fmt::format("{} outputs are", missing_.size()));
    } else {
      report_.headline = fmt::format(
          "The board gives the right outputs on {}{}. This is a test and no proof: other inputs "
          "may still differ.",
          vectors_ == 1 ? "" : "all ", all);
      add({.rule = rules::equal,
           .outcome = Outcome::holds,
           .message = fmt::format(
               "{} equal the model's{}", report::counted(outputs_.values, "output value"),
               layers_.values == 0
                   ? ""
                   : fmt::format(", and so do {} of dumped layers", layers_.values))});
    }
    if (!missing_.empty()) {
      constexpr std::size_t most_named = 5;
      add({.rule = rules::missing,
           .outcome = Outcome::undetermined,
           .message = fmt::format(
               "there is no .npy or .bin file for {}{}",
               fmt::join(std::span(missing_).first(std::min(most_named, missing_.size())), ", "),
               missing_.size() > most_named
                   ? fmt::format(", and {} more", missing_.size() - most_named)
                   : "")});
    }
    append(report_.findings, std::move(differences_));
    if (may_be_right()) {
      for (Finding& finding : report_.findings)
        finding.outcome = std::min<Outcome>(finding.outcome, Outcome::undetermined);
    }
    return std::move(report_);
  }

 private:
  bool may_be_right() const {
    const auto& foreign = simulator_.role().imported;
    return foreign && foreign->has_float_steps &&
           std::ranges::count(report_.findings, rules::cause, &Finding::rule) == 0;
  }

  void add(Finding finding) {
    finding.file = folder_.name;
    report_.findings.push_back(std::move(finding));
  }

  // Its first wrong output speaks for it, or else its first wrong layer.
  void compare(const TestedVector& vector) {
    ++vectors_;
    append(missing_, vector.missing);
    std::optional<Finding> first;
    for (const Result& result : vector.results) {
      const auto difference =
          certifier::difference_of(result.right, result.given, result.tensor ? layers_ : outputs_);
      for (const std::int64_t value : result.given.data) {
        if (!result.tensor) given_ = given_.joined({value, value});
      }
      if (!difference || first) continue;
      first = {.rule = rules::differs,
               .outcome = Outcome::fails,
               .subject = "the vectors that differ",
               .file = result.given.file,
               .message = fmt::format(
                   "{}, {} {}: {}", vector.name, result.tensor ? "tensor" : "output",
                   result.tensor ? result.tensor->value : result.output, difference->words),
               .expected = std::to_string(difference->right),
               .actual = std::to_string(difference->given)};
    }
    if (!first) return;
    ++differing_vectors_;
    differences_.push_back(std::move(*first));
  }

  // After a wrong decode the state may be wrong, so only the first of a sequence counts.
  std::optional<FirstDifference> first_difference() const {
    std::optional<FirstDifference> first;
    for (const TestedSequence& sequence : results_.sequences) {
      std::set<TensorId> before;  // that agreed in the last decode
      for (std::size_t d = 0; d < sequence.vectors.size(); ++d) {
        std::set<TensorId> agreeing;
        for (const whg1::Input& input : graph_.inputs) {
          if (input.kind == whg1::InputKind::data || d == 0 ||
              before.contains(graph_.outputs[input.source]))
            agreeing.insert(input.tensor);
        }
        std::set<NodeId> wrong;
        for (const Result& result : sequence.vectors[d].results) {
          const std::optional<TensorId> tensor = result.tensor_in(simulator_);
          if (!tensor) continue;
          if (!result.differs()) {
            agreeing.insert(*tensor);
          } else if (makers_[*tensor]) {
            wrong.insert(makers_[*tensor].value());
          } else if (agreeing.contains(*tensor)) {
            return std::nullopt;  // the board did not get the input, so no node is to blame
          }
        }
        before = agreeing;
        if (wrong.empty()) continue;
        if (!first || *wrong.begin() < first->node)
          first = {*wrong.begin(), &sequence, d, std::move(agreeing)};
        break;
      }
    }
    return first;
  }

  std::vector<NodeId> all_nodes() const {
    std::vector<NodeId> nodes;
    for (NodeId id; id < graph_.nodes.end_id(); ++id.value) nodes.push_back(id);
    return nodes;
  }

  // The node, and those before it back to the tensors that agree.
  std::vector<NodeId> suspects_of(const FirstDifference& first) const {
    std::set<NodeId> nodes{first.node};
    for (NodeId id{first.node.value + 1}; id.value-- > 0;) {
      for (const TensorId input : graph_.nodes[id].inputs) {
        if (!nodes.contains(id) || first.agreeing.contains(input)) continue;
        // Any node may have fed a state that was not returned.
        if (!makers_[input]) return all_nodes();
        nodes.insert(makers_[input].value());
      }
    }
    return {nodes.begin(), nodes.end()};
  }

  Finding finding_of(const FirstDifference& first, std::span<const NodeId> suspects,
                     bool has_cause) const {
    const whg1::Node& node = graph_.nodes[first.node];
    std::string message = fmt::format(
        "in {}, {} is the first whose output differs, and {}",
        first.sequence->vectors[first.decode].name,
        whg1::node_words(first.node, name_of(node.op), node.origin),
        suspects.size() == 1
            ? "its inputs agree"
            : fmt::format("since its inputs were not dumped, the fault may also be in {}",
                          report::counted(suspects.size() - 1, "other node")));
    if (!has_cause && suspects.size() == 1) {
      if (const auto fault = fault_behind(first.node, *first.sequence, first.decode, results_,
                                          simulator_, effort_))
        message += fmt::format(
            ". That one tensor is as if {}, but this does not explain the other values", *fault);
    }
    return {.rule = rules::first_difference,
            .outcome = Outcome::fails,
            .message = message,
            .graph = simulator_.role().name,
            .node = first.node,
            .origin = operator_of(node.origin)};
  }

  // Gives the sentences for the headline.
  std::string add_causes() {
    Causes causes{slips_in(results_, simulator_)};
    std::string where;
    // On few values, a fault can look like a slip.
    if (causes.findings.empty() || outputs_.values + layers_.values < values_that_settle_a_slip) {
      const std::optional<FirstDifference> first =
          layers_.values != 0 && causes.findings.empty() ? first_difference() : std::nullopt;
      const std::vector<NodeId> nodes = first ? suspects_of(*first) : all_nodes();
      std::vector<Finding> slips = std::move(causes.findings);
      causes = causes_of(results_, simulator_, nodes, effort_);
      append(causes.findings, std::move(slips));
      if (first) add(finding_of(*first, nodes, !causes.findings.empty()));
      if (first) where = fmt::format("The first difference is at node {}. ", first->node.value);
    }
    const auto count = std::ranges::count(causes.findings, false, &Finding::is_detail);
    std::ranges::stable_partition(causes.findings,
                                  [](const Finding& one) { return !one.is_detail; });
    std::string words =
        causes.is_complete ? "No fault that was tried reproduces every value, so no cause is named."
                           : "No fault that was tried before the time ran out reproduces every "
                             "value; --time-limit raises it.";
    if (!causes.findings.empty()) {
      words = fmt::format(
          "{} every value{}: {}.",
          count <= 1 ? "One cause reproduces" : fmt::format("Each of {} causes reproduces", count),
          count <= 1 ? "" : "; the first", causes.findings.front().message);
      if (!causes.is_complete)
        report_.add_notes("Time limit", {"The time ran out, so further faults may reproduce the "
                                         "values too; --time-limit raises it."});
    }
    for (Finding& cause : causes.findings) add(std::move(cause));
    if (given_.lo == given_.hi && outputs_.values > 1)
      where.insert(
          0, fmt::format("Every output value is {}, so the model may not have run. ", given_.lo));
    return where + words;
  }

  const Simulator& simulator_;
  const whg1::Graph& graph_;
  bounds::Makers makers_;
  const Results& results_;
  const Folder& folder_;
  const bounds::Effort& effort_;

  report::Report report_{.command = "verify"};
  std::vector<Finding> differences_;
  std::vector<std::string> missing_;
  report::Samples outputs_;
  report::Samples layers_;
  Range given_{any_int64.hi, any_int64.lo};  // of the board's outputs
  std::size_t vectors_ = 0;
  std::size_t differing_vectors_ = 0;
};

}  // namespace

report::Report verify(const certifier::Model& model, const Folder& kit, const Folder& results,
                      const bounds::Effort& effort) {
  std::optional<certifier::File> manifest = kit.find(std::string(manifest_name));
  if (!manifest)
    throw Refusal(
        fmt::format("it has no {}; --vectors takes the folder that `vectors` wrote", manifest_name))
        .in_file(kit.name);
  manifest->document = read_json(*manifest);
  const Simulator simulator(role_of_kit(*manifest, model));
  if (simulator.runner().outputs() == 0 || simulator.graph().nodes.empty())
    throw Refusal("it has no output that can be computed").in_file(model.set.file);
  const Results read = read_results(simulator, *manifest, kit, results, effort);
  report::Report report = Verifier(simulator, read, results, effort).run();
  report.title = "Test of a board on " + model.set.file;
  report.add_notes(scope_title, scope_notes(simulator.role()));
  report.facts = {{"model", model.set.file},
                  {"set_sha256", certifier::SetDigests::of(model.set)[certifier::Listing::space]},
                  {"vectors", kit.name},
                  {"results", results.name}};
  return report;
}

}  // namespace wai::kit
