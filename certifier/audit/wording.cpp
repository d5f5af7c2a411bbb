#include "certifier/audit/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/printable.hpp"

namespace wai::audit {
namespace {

using fmt::format;
using report::with_bits;

constexpr std::size_t most_clauses = 6;
constexpr const char* wider_activations =
    "wider activations, or a saturate policy on the node's input";

struct Named {
  std::string name;
  std::string remedy{};
};

// `needed` is the width that the quantity is proved to fit.
struct NameOf {
  std::uint32_t needed;

  static std::string with_offset(const Number& offset, const std::string& name) {
    return offset == 0 ? name
                       : format("with the activations offset by {}, {}", offset.decimal(), name);
  }

  Named operator()(const quantity::Intermediate& one) const {
    return {std::string(name_of(one.key))};
  }
  Named operator()(const quantity::Sum& sum) const {
    return {with_offset(sum.offset, sum.is_finished ? "the finished sum" : "a partial sum") +
            (sum.lacks_bias ? " without the bias" : "")};
  }
  Named operator()(const quantity::FewProducts& few) const {
    return {with_offset(few.offset, "a sum of " + report::counted(few.count, "product")),
            format("a first sum of {} bits, or smaller weights", needed)};
  }
  Named operator()(const OneOf<quantity::Activation, quantity::OffsetActivations> auto&) const {
    return {"an activation", wider_activations};
  }
  Named operator()(const quantity::Weights&) const {
    return {"the range of the weights", format("weights of {} bits", needed)};
  }
  Named operator()(const quantity::Result&) const { return {"the result"}; }
  Named operator()(const quantity::CheckedResult&) const {
    return {"the checked result", "a saturate policy in place of the check"};
  }
  Named operator()(const quantity::Stored& one) const {
    return {format("{} tensor {}, after its {} policy,", one.is_input ? "input" : "output",
                   one.tensor.value, name_of(one.policy))};
  }
  Named operator()(const quantity::Scalar& one) const {
    return {format("scalar {}", one.id.value)};
  }
  Named operator()(const quantity::Parameter& one) const {
    return {one.key, "a model quantised for 32 bits"};
  }
  Named operator()(const quantity::PreBias& bias) const {
    return {bias.before_rewrite ? format("the pre bias, rewritten from {},", *bias.before_rewrite)
                                : "the pre bias",
            "a wider bias"};
  }
  Named operator()(const quantity::PostBias&) const { return {"the post bias", "wider tensors"}; }
  Named operator()(const quantity::Multiplier&) const { return {"the multiplier"}; }
  Named operator()(const quantity::RequantInput& t) const {
    const std::string name =
        t.lowered == 0 ? "rq.t" : format("rq.t, with the bias lowered by {},", t.lowered.decimal());
    if (!t.at_shift) return {name, format("a requantiser with an input of {} bits", needed)};
    return {format("at shift {}, {}", *t.at_shift, name),
            "a requantiser whose input does not depend on the shift"};
  }
  Named operator()(const quantity::RequantOutput&) const {
    return {"rq.q", format("a requantiser with an output of {} bits", needed)};
  }
};

Named named(const Quantity& what, const Interval& proved) {
  return std::visit(NameOf{proved.bits().value}, what);
}

struct Words {
  std::string clause;
  std::string remedy{};
  std::optional<std::string> expected{};
  std::optional<std::string> actual{};
};

struct WordsFor {
  bool is_of_certificate;

  Words operator()(const reason::Reached& one) const {
    const auto& [name, remedy] = named(one.what, one.proved);
    const std::string& limit = one.limit.text();
    const Interval& seen = one.attained;
    if (const auto* all = std::get_if<quantity::OffsetActivations>(&one.what)) {
      const Interval span = all->is_padded ? with_zero(seen) : seen;
      const Math math;
      return {
          format(
              "the activations reach {} and {}{}: {} values, which {} cannot hold with any offset",
              seen.lo.decimal(), seen.hi.decimal(), span != seen ? ", and the padding is 0" : "",
              math.add(math.subtract(span.hi, span.lo), 1).decimal(), limit),
          remedy, limit, to_text(span)};
    }
    if (const std::optional<Number> end = one.limit.worst_end_outside(seen)) {
      return {format("{} reaches {}, outside {}", name, with_bits(*end), limit), remedy, limit,
              end->decimal()};
    }
    return {format("{} reaches both {} and {}, and no {} window holds both", name,
                   seen.lo.decimal(), seen.hi.decimal(), limit),
            remedy, limit, to_text(seen)};
  }

  Words operator()(const reason::Unproved& one) const {
    const auto& [name, remedy] = named(one.what, one.proved);
    const std::string& limit = one.limit.text();
    const std::string clause =
        is_of_certificate
            ? format(
                  "{} lies within {} by the certificate, which {} does not hold; only the weights "
                  "can show whether it really overflows",
                  name, with_bits(one.proved), limit)
            : format("{} is proved only within {}, which {} does not hold{}, and {}", name,
                     with_bits(one.proved), limit,
                     std::holds_alternative<quantity::OffsetActivations>(one.what)
                         ? " with any offset"
                         : "",
                     one.attained ? "the inputs tried stay within " + with_bits(*one.attained)
                                  : "no input was found that shows it");
    return {clause, remedy, limit, to_text(one.proved)};
  }

  Words operator()(const reason::Constant& one) const {
    const auto& [name, remedy] = named(one.what, one.values);
    const bool is_range = std::holds_alternative<quantity::Weights>(one.what);
    return {format("{} is {}, outside {}{}", name,
                   is_range ? with_bits(one.values) : with_bits(one.values.lo), one.limit.text(),
                   one.limit.admits(one.values) ? " as the other channels place it" : ""),
            remedy, one.limit.text(), is_range ? to_text(one.values) : one.values.lo.decimal()};
  }

  Words operator()(const reason::StatedParameter& one) const {
    return {format("the certificate itself says that {} breaks acc32", one.key)};
  }

  Words operator()(const reason::StatedWeights& one) const {
    return {format("the certificate itself gives the weights {} bits, which {} does not hold",
                   one.bits.value, one.limit.text())};
  }

  Words operator()(const reason::PastMaximum& one) const {
    const std::string_view member = name_of(one.member);
    const std::string value = one.value.decimal();
    return {format("it needs a {} of {}, and the target's is {}", member, value, one.most),
            format("a target whose {} is {} or more", member, value), std::to_string(one.most),
            value};
  }

  Words operator()(const reason::NoEqualPair& one) const {
    const std::string own = format("{} with shift {}", one.rq.multiplier, one.rq.shift);
    const std::string allowed = format("{} with a shift from {} to {}",
                                       one.multipliers ? one.multipliers->text() : "any multiplier",
                                       one.shifts.lo, one.shifts.hi);
    return {format("multiplier {} equals no pair of {}", own, allowed),
            "a wider multiplier or range of shifts, or a model quantised for this one", allowed,
            own};
  }

  static std::string rounding_remedy(const TwoRoundings& two) {
    return format("a target that rounds {}, once", name_of(two.model));
  }

  Words operator()(const reason::RoundsOtherwise& one) const {
    const TwoRoundings& two = one.two;
    const Math math;
    const std::string own = two.after_policy(two.model_quotient(one.t, math), math).decimal();
    const std::string other = two.after_policy(two.target_quotient(one.t, math), math).decimal();
    const std::string clause = format(
        "rq.t = {} gives {} by the model's {} and {} by the target's {} (multiplier {}, shift "
        "{}{})",
        one.t.decimal(), own, name_of(two.model), other, name_of(two.target),
        two.multiplier.decimal(), two.shift,
        two.lowered == 0 ? "" : ", bias lowered by " + two.lowered.decimal());
    if (one.is_reached) return {clause, rounding_remedy(two), own, other};
    return {clause + ", but no input was found that gives such a value", rounding_remedy(two)};
  }

  Words operator()(const reason::RoundingsNotCompared& one) const {
    return {
        format("{} and {} were not compared: {}", name_of(one.two.model), name_of(one.two.target),
               one.is_out_of_time ? "the time ran out" : "the products pass ±2^255"),
        rounding_remedy(one.two)};
  }

  Words operator()(const reason::Unsupported& one) const {
    return {format("the target lists {} as unsupported", one.op),
            format("a claim that leaves {} to software", one.op)};
  }

  Words operator()(const reason::Unlisted& one) const {
    return {format("the target does not say whether it supports {}", one.op),
            format("ask the vendor, and list {} under \"operators\" in the target file", one.op)};
  }

  Words operator()(const reason::Unstated& one) const {
    return {format("the target does not state \"{}\", which this node needs", name_of(one.member)),
            format("ask the vendor, and add \"{}\" to the target file", name_of(one.member))};
  }

  Words operator()(const reason::NeedsModel& one) const {
    constexpr std::array<std::string_view, 5> missing{
        "the multipliers, shifts, biases and rounding",
        "the post biases, which might not fit the target's \"tensor\"",
        "the least and the greatest weight", "the sum of a channel's weights",
        "the kernel's size and stride"};
    return {
        format("a certificate does not hold {}", missing.at(static_cast<std::size_t>(one.missing))),
        "ask the vendor for the model, and audit that"};
  }

  Words operator()(const reason::Saturated&) const {
    return {"its bounds, or those of a node that feeds it, pass ±2^255 and so prove nothing"};
  }

  Words operator()(const reason::OutOfTime&) const {
    return {"the time ran out before its channels were judged"};
  }
};

std::string clauses_of(const Objection& objection, const WordsFor& words_for) {
  std::vector<std::string> clauses;
  std::set<std::string> said;
  const auto add = [&](const std::string& clause) {
    if (said.insert(clause).second && clauses.size() < most_clauses) clauses.push_back(clause);
  };
  for (const Reason& reason : objection.reasons) add(std::visit(words_for, reason).clause);
  for (const Reason& reason : objection.against_other_entries)
    add("for another entry, " + std::visit(words_for, reason).clause);
  if (said.size() > most_clauses)
    clauses.push_back(format("and {} more of this kind", said.size() - most_clauses));

  constexpr std::array<std::string_view, 3> doubts{
      "but software that requantises may add it too",
      "but no input was found that needs so large an offset",
      "but no two inputs were found that give different results, and a constant needs no "
      "requantisation"};
  for (const Doubt doubt : objection.doubts)
    clauses.emplace_back(doubts.at(static_cast<std::size_t>(doubt)));
  return fmt::to_string(fmt::join(clauses, "; "));
}

std::string place_of(const Objection& objection, const Target& target) {
  std::string place;
  if (objection.channel) place += format(", channel {}", *objection.channel);
  if (objection.channels > 1) place += format(" and {} more", objection.channels - 1);
  if (objection.modes.size() == target.modes.size()) return place;
  for (const std::size_t mode : objection.modes)
    place += format(", mode {} ({})", mode + 1, target.modes[mode].title());
  return place;
}

std::string remedy_for(const SumNeeds& needs) {
  const Number room = min(needs.limit.range().hi, -needs.limit.range().lo);
  const Number terms = Math::divide(room, max(1, needs.term.magnitude()));
  const std::string wider = format("an accumulator of {} bits", needs.sum.bits().value);
  if (terms < 1) return wider;
  return format("{}, or a flush every {} term{} into a wider one", wider, terms.decimal(),
                terms == 1 ? "" : "s");
}

bool is_question(const Objection& objection) {
  return objection.cause.rule == rules::unstated || objection.cause.rule == rules::needs_model;
}

}  // namespace

report::Finding Wording::finding_of(const Objection& objection) const {
  const Words first = std::visit(WordsFor{is_of_certificate}, objection.reasons.at(0));
  report::Finding finding{
      .rule = objection.cause.rule,
      .outcome = outcome,
      .message = format("node {} ({}){}: {}", node.id.value, node.op, place_of(objection, target),
                        clauses_of(objection, {is_of_certificate})),
      .node = node.id,
      .expected = first.expected,
      .actual = first.actual};
  if (!objection.cause.key.empty()) finding.key = objection.cause.key;
  if (objection.sum_needs) {
    finding.remedy = format("What would mend it at node {}: {}", node.id.value,
                            remedy_for(*objection.sum_needs));
  } else if (!first.remedy.empty()) {
    finding.remedy =
        (is_question(objection) ? "To settle it: " : "What would mend it: ") + first.remedy;
  }
  if (!objection.shown.empty() && !objection.shown.front().is_in_trace) {
    finding.message +=
        " (only the target forms this sum, so it follows from the node's input and weights and is "
        "in no trace)";
  }
  return finding;
}

// The description of a rule says what is wrong, unless the rule is about what cannot be known.
std::string Wording::cause_for_headline(const Objection& objection) const {
  const report::Rule& rule = objection.cause.rule;
  const bool is_certain = outcome == report::Outcome::fails || is_question(objection) ||
                          rule == rules::saturated || rule == rules::time_limit;
  return format("at node {} ({}) {}{}", node.id.value, node.op,
                is_certain ? "" : "it is neither proved nor refuted that ", rule.description);
}

}  // namespace wai::audit
