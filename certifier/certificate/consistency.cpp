#include <fmt/format.h>

#include <set>

#include "certifier/certificate/certificate.hpp"
#include "certifier/certificate/relations.hpp"
#include "certifier/lower/lower.hpp"
#include "report/printable.hpp"
#include "report/spelling.hpp"

namespace wai::certifier {
namespace {

using bounds::Interval;
using report::Finding;
using report::Outcome;
using whg1::Policy;

// A certificate does not say which tensors a node reads. Where no lowering does either, earlier
// ones are tried: this many times for each node, with what one leaves over going to the next.
constexpr std::size_t tries_at_first = 100'000;
constexpr std::size_t tries_per_node = 4;

Finding contradiction(std::string pointer, std::string message) {
  return {.rule = rules::certificate_consistency,
          .outcome = Outcome::fails,
          .message = std::move(message),
          .pointer = std::move(pointer)};
}

class GraphCheck {
 public:
  GraphCheck(const report::CertifiedRole& role, std::size_t position, std::size_t& tries,
             std::vector<Finding>& findings)
      : name_(report::shortened(role.name, 80)),
        graph_(*role.graph),
        position_(position),
        tries_(tries),
        findings_(findings) {
    std::size_t tensors = graph_.inputs.size();
    for (const bounds::NodeBounds& node : graph_.nodes) tensors += node.outputs.size();
    defined_.resize(tensors);
    for (const Range& scalar : graph_.scalars) scalars_.emplace(scalar.lo, scalar.hi);
  }

  // `row` is null if no lowering fixes anything.
  void run(const Lowering::RoleRow* row) {
    try {
      if (row != nullptr) fixed_ = row->fixed_nodes_of(graph_);
    } catch (const Refusal& refusal) {
      note(refusal.pointer, refusal.reason);
    }
    for (std::size_t i = 0; i < graph_.inputs.size(); ++i) check_input(i);
    for (node_ = NodeId{}; *node_ < graph_.nodes.end_id(); ++node_->value) {
      tries_ += tries_per_node;
      check_parameters();
      check_saturation();
      if (!node().saturated) check_rule();
      for (std::size_t i = 0; i < node().outputs.size(); ++i) check_output(i);
    }
  }

 private:
  const bounds::NodeBounds& node() const { return graph_.nodes[*node_]; }
  template <class... Op>
  bool is() const {
    return (std::holds_alternative<Op>(node().op.blank()) || ...);
  }

  // `pointer` starts from the node, or from the graph before the first node.
  void note(std::string_view pointer, std::string_view message, Outcome outcome = Outcome::fails,
            const report::Rule& rule = rules::certificate_consistency,
            std::optional<std::string> key = {}) {
    if (findings_.size() >= most_differences && outcome == findings_.back().outcome) return;
    const std::string in_node =
        node_ ? fmt::format(", node {} ({})", node_->value, node().info().name) : "";
    findings_.push_back(
        {.rule = rule,
         .outcome = outcome,
         .message = fmt::format("{}{}: {}", report::graph_words(name_), in_node, message),
         .graph = name_,
         .node = node_,
         .key = std::move(key),
         .pointer = fmt::format("/graphs/{}{}{}", position_,
                                node_ ? fmt::format("/nodes/{}", node_->value) : "", pointer)});
  }

  void define(TensorId tensor, const Interval& interval, std::string_view table,
              std::size_t position) {
    if (tensor.value >= defined_.size() || defined_[tensor.value]) {
      note(fmt::format("/{}/{}/tensor", table, position),
           fmt::format("each of the tensors 0 to {} must be defined once", defined_.size() - 1));
    } else {
      defined_[tensor.value] = true;
    }
    newest_ = interval;
    if (seen_.emplace(interval.lo, interval.hi).second) distinct_.push_back(interval);
  }

  void check_input(std::size_t position) {
    const report::CertifiedInput& input = graph_.inputs[position];
    const auto pointer = [&](std::string_view key) {
      return fmt::format("/inputs/{}/{}", position, key);
    };
    if (input.policy == Policy::derived) note(pointer("policy"), "an input cannot be derived");
    if (position == 0 && input.kind != whg1::InputKind::data) {
      note(pointer("kind"), "the first input must be a data input");
    }
    if ((input.max_size.height != 0) != is_sized() || (input.max_size.width != 0) != is_sized()) {
      note(pointer("max_h"), "every max_h and max_w must be 0, or none");
    }
    if (std::uint64_t{input.max_size.height} * input.max_size.width > whg1::size_cap) {
      note(pointer("max_h"), "an input cannot have more than 2^26 elements");
    }
    define(input.tensor, Interval::of(input.range), "inputs", position);
  }

  bool is_sized() const { return graph_.inputs.front().max_size.height != 0; }

  void check_parameters() {
    const auto& broken = node().broken_parameters;
    if (!is_sized() && is<whg1::Gram, whg1::L2norm, whg1::Softmax>()) {
      note("/op", "an unsized graph cannot hold this operator");
    }
    if (broken.empty()) {
      if (node().weight_bits > Bits{32}) {
        note("/acc32_params", "weights of more than 32 bits break a parameter condition");
      }
      return;
    }
    std::vector<std::string_view> possible;
    std::ranges::remove_copy(node().info().parameters, std::back_inserter(possible), "");
    if (possible.empty()) return note("/acc32_params", "it has no parameter condition to break");
    auto next = possible.begin();
    for (const bounds::BrokenParameter& parameter : broken) {
      next = std::find(next, possible.end(), parameter.key);
      if (next++ != possible.end()) continue;
      return note(
          "/acc32_params",
          fmt::format("acc32_params has \"{}\" where this program writes some of {}, in that order",
                      report::shortened(parameter.key), report::listed(possible)),
          Outcome::undetermined, rules::certificate_reading);
    }
  }

  // What is not recorded is at most 2^32 times something that is.
  void check_saturation() {
    if (!node().saturated) return;
    Bits widest = node().outputs.front().result.bits();
    for (const auto& one : node().intermediates) widest = std::max(widest, one.interval.bits());
    if (widest < Bits{200}) note("/saturated", "it is saturated, though no bound comes near 2^255");
  }

  void check_rule() {
    const FixedParameters fixed = fixed_ ? (*fixed_)[*node_].parameters : FixedParameters{};
    if (const auto broken = broken_within(node(), fixed)) return note_relation(*broken, "");
    if (is<whg1::Fill>()) return check_fill();
    if (fixed_) {
      const auto inputs = is<whg1::Concat>() ? std::span(distinct_) : std::span(&newest_, 1);
      if (const auto broken = broken_by_inputs(node(), fixed, inputs)) {
        note_relation(*broken, "; the node before gives " + to_text(newest_));
      }
    } else {
      check_against_earlier_tensors();
    }
  }

  // Some choice of inputs must explain the node.
  void check_against_earlier_tensors() {
    const std::size_t count = distinct_.size();
    const std::size_t seconds = deciding_inputs(node().op.blank()) == 2 ? count : 1;
    std::optional<BrokenRelation> first;
    for (std::size_t a = 0; a < count; ++a) {
      for (std::size_t b = 0; b < seconds; ++b, --tries_) {
        if (tries_ == 0) {
          return note("",
                      "the search for the tensors that it reads ended at its limit, so its bounds "
                      "were not compared with theirs; only the model can settle that",
                      Outcome::undetermined);
        }
        const std::array inputs{distinct_[count - 1 - a], distinct_[count - 1 - b]};
        const auto broken = broken_by_inputs(node(), {}, inputs);
        if (!broken) return;
        if (!first) first = broken;
      }
    }
    note_relation(first.value(), ", and no earlier tensor gives that");
  }

  void check_fill() {
    const Interval& result = node().outputs.front().result;
    const bool is_constant = result.lo == result.hi && !fixed_;
    if (!is_constant && !scalars_.contains({result.lo, result.hi})) {
      note_relation({{}, "be a constant or a scalar's range"}, "");
    }
  }

  void note_relation(const BrokenRelation& broken, std::string_view context) {
    const bounds::NodeBounds& bounds = node();
    const std::string name(broken.key ? name_of(*broken.key) : "result");
    const Interval& stated =
        broken.key ? bounds.intermediates.at(*broken.key) : bounds.outputs.front().result;
    note(broken.key ? "/intermediates/" + name : "/out/0/result",
         fmt::format("{} is {}, but it must {}{}", name, to_text(stated), broken.requirement,
                     context),
         Outcome::fails, rules::certificate_consistency, name);
  }

  // If any declared range gives this interval, then the interval itself does.
  static bool follows_from_result(const bounds::OutputBounds& output) {
    const Interval& interval = output.interval;
    if (output.policy == Policy::derived) return interval == output.result;
    if (!Interval::of(any_int64).holds(interval)) return false;
    return output.policy == Policy::check ? output.result.holds(interval)
                                          : clamped(output.result, interval) == interval;
  }

  void check_output(std::size_t position) {
    const bounds::OutputBounds& output = node().outputs[position];
    if (!follows_from_result(output)) {
      note(fmt::format("/out/{}", position),
           fmt::format("the policy {} cannot turn the result {} into {}", name_of(output.policy),
                       to_text(output.result), to_text(output.interval)));
    }
    if (fixed_ && output.policy != (*fixed_)[*node_].policy) {
      note("/out/0/policy",
           fmt::format("the lowering gives the policy {} here", name_of((*fixed_)[*node_].policy)));
    }
    define(output.tensor, output.interval, "out", position);
  }

  using Ends = std::pair<bounds::Number, bounds::Number>;

  std::string name_;
  const report::CertifiedGraph& graph_;
  std::size_t position_;
  std::size_t& tries_;
  std::vector<Finding>& findings_;
  std::optional<FixedNodes> fixed_;
  std::optional<NodeId> node_;
  std::vector<bool> defined_;
  std::set<Ends> scalars_;
  // The intervals of the tensors so far.
  Interval newest_;
  std::vector<Interval> distinct_;
  std::set<Ends> seen_;
};

// In whg1/1 the members are the graphs, so the certificate holds all that its set digest is of.
std::optional<Finding> broken_set_of_graphs(const report::Certificate& stated) {
  std::vector<std::string> names;
  for (const report::CertifiedRole& graph : stated.roles) {
    const std::string name = graph.name + ".whg1";
    if (graph.name.empty() || (!names.empty() && name <= names.back())) {
      return contradiction(fmt::format("/graphs/{}/name", names.size()),
                           "each role must have a name of its own, in the order of the members");
    }
    names.push_back(name);
  }
  std::map<std::string_view, std::string> digests;
  for (std::size_t i = 0; i < names.size(); ++i)
    digests.emplace(names[i], stated.roles[i].graph->digest);
  if (SetDigests(digests).listing_of(stated.set_digest)) return std::nullopt;
  return contradiction("/set_sha256", "set_sha256 does not follow from the digests of the graphs");
}

std::optional<Finding> broken_foreign_role(const report::Certificate& stated) {
  if (!stated.capability.empty())
    return contradiction("/capability", "a foreign model has no capability");
  const std::string& name = stated.roles.front().name;
  if (stated.roles.size() == 1 && (name == whole_role || name == partial_role)) return std::nullopt;
  return contradiction("/graphs", fmt::format("{} gives one graph, named {} or {}", stated.lowering,
                                              whole_role, partial_role));
}

std::optional<Finding> broken_roles(const report::Certificate& stated, const Lowering& lowering) {
  std::vector<std::string_view> roles;
  for (const Lowering::RoleRow& role : lowering.roles) roles.push_back(role.name);
  if (std::ranges::equal(stated.roles, roles, {}, &report::CertifiedRole::name))
    return std::nullopt;
  return contradiction("/graphs", fmt::format("the roles of {} with this capability are {}",
                                              stated.lowering, report::listed(roles)));
}

}  // namespace

std::vector<Finding> broken_relations(const report::Certificate& stated) {
  const Lowering& lowering = lowering_of(stated.lowering, stated.capability);
  const bool is_lowered = !lowering.roles.empty();
  std::vector<Finding> findings;
  if (auto broken = lowering.is_foreign() ? broken_foreign_role(stated)
                    : is_lowered          ? broken_roles(stated, lowering)
                                          : broken_set_of_graphs(stated)) {
    findings.push_back(std::move(*broken));
  }
  const bool has_its_roles = is_lowered && findings.empty();
  std::size_t tries = tries_at_first;
  for (std::size_t i = 0; i < stated.roles.size(); ++i) {
    GraphCheck(stated.roles[i], i, tries, findings)
        .run(has_its_roles ? &lowering.roles[i] : nullptr);
  }
  return findings;
}

}  // namespace wai::certifier
