#include "certifier/audit/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bounds/search/objective.hpp"
#include "report/printable.hpp"

namespace wai::audit {
namespace {

using fmt::format;

constexpr std::size_t most_clauses = 3;

// An unsigned range has no sign bit, and neither has a window.
std::string width_in(const Limit& limit, const Interval& x) {
  return report::counted(
      limit.bits_for(x).value,
      limit.is_window() || limit.range().lo < 0 || x.lo >= 0 ? "bit" : "signed bit");
}

std::string with_bits(const Interval& x, const Limit& limit) {
  return format("{} ({})", to_text(x), width_in(limit, x));
}

std::string with_bits(const Number& x, const Limit& limit) {
  return format("{} ({})", x.decimal(), width_in(limit, Interval::point(x)));
}

// " (14% over)", or nothing where the limit is 0.
std::string share_over(const Number& value, const Number& most) {
  if (most == 0 || (value < 0) != (most < 0)) return "";
  const double share =
      bounds::approximate(Math().subtract(value, most)) / bounds::approximate(most);
  if (share >= 99)
    return format(" ({} times the limit)", Math::divide(abs(value), abs(most)).decimal());
  if (share < 0.001) return " (less than 0.1% over)";
  return format(" ({:.{}f}% over)", 100 * share, share < 0.01 ? 1 : 0);
}

std::string share_over(const Interval& x, const Limit& limit) {
  const Interval& range = limit.range();
  const Interval span = with_zero(x);
  if (limit.admits(x)) return "";
  if (limit.is_window())
    return share_over(Math().subtract(span.hi, span.lo), Math().subtract(range.hi, range.lo));
  const Number end = limit.worst_end_outside(x).value();
  return end > range.hi ? (range.hi > 0 ? share_over(end, range.hi) : "")
                        : (range.lo < 0 ? share_over(end, range.lo) : "");
}

std::string text_of(const Scale& scale) {
  return format("{} with shift {}", scale.multiplier.decimal(), scale.shift);
}

std::string text_of(const whg1::Size& stride) {
  return format("[{}, {}]", stride.height, stride.width);
}

std::string text_of(const bounds::Element& element,
                    const std::function<whg1::Shape(whg1::GraphIndex)>& own_index) {
  const whg1::GraphIndex index{element.channel, element.y, element.x};
  return whg1::shape_text(own_index ? own_index(index) : whg1::Shape(index.begin(), index.end()));
}

struct Named {
  std::string name;
  std::string remedy{};
};

// `needed` is the width that the quantity is proved to fit.
struct NameOf {
  std::uint32_t needed;
  const whg1::Origin* origin;

  std::string wider_activations() const {
    return origin != nullptr
               ? "a kernel for wider activations, or a model quantised with narrower ones"
               : "wider activations, or a saturate policy on the node's input";
  }
  static std::string with_offset(const Number& offset, const std::string& name) {
    return offset == 0 ? name
                       : format("with the activations offset by {}, {}", offset.decimal(), name);
  }

  static std::string bias_text(const std::optional<Number>& bias) {
    if (!bias) return "";
    return *bias == 0 ? " without the bias"
                      : format(" with the bias rewritten to {}", bias->decimal());
  }

  Named operator()(const quantity::Intermediate& one) const {
    return {std::string(name_of(one.key))};
  }
  Named operator()(const quantity::Sum& sum) const {
    return {with_offset(sum.offset, sum.is_finished ? "the finished sum" : "a partial sum") +
            bias_text(sum.bias)};
  }
  Named operator()(const quantity::FewProducts& few) const {
    return {with_offset(few.offset, "a sum of " + report::counted(few.count, "product")),
            format("a first sum of {} bits, or smaller weights", needed)};
  }
  Named operator()(const OneOf<quantity::Activation, quantity::OffsetActivations> auto&) const {
    return {has_duty(origin, whg1::Origin::Duty::kernel) ||
                    has_duty(origin, whg1::Origin::Duty::bare_sum)
                ? "an activation, less its zero point,"
                : "an activation",
            wider_activations()};
  }
  Named operator()(const quantity::Padding&) const { return {"the padding", wider_activations()}; }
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
  Named operator()(const quantity::Written& one) const {
    return {one.clamp ? format("the output, after node {} has clamped it,", one.clamp->value)
            : one.zero_point != 0
                ? format("the output, before its zero point {} is added,", one.zero_point)
                : "the output",
            format("a kernel that writes {} bits{}", needed,
                   origin != nullptr ? "" : ", or a saturate policy on the node's output")};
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
  Named operator()(const quantity::RequantProduct& one) const {
    return {format("at shift {}, rq.t times {}{}", one.scale.shift, one.scale.multiplier.decimal(),
                   one.has_constant ? ", with or without the rounding constant," : ""),
            format("a requantiser with a product of {} bits", needed)};
  }
  Named operator()(const quantity::BeforeZeroPoint& one) const {
    return {format("rq.y, to which the kernel adds the zero point {} in 32 bits,", one.zero_point)};
  }
  Named operator()(const quantity::RequantOutput&) const {
    return {"rq.q", format("a requantiser with an output of {} bits", needed)};
  }
};

struct Words {
  std::string clause;
  std::string remedy{};
  std::optional<std::string> expected{};
  std::optional<std::string> actual{};
};

struct WordsFor {
  bool is_of_certificate;
  const whg1::Origin* origin;

  Named named(const Quantity& what, const Limit& limit, const Interval& proved) const {
    return std::visit(NameOf{limit.bits_for(proved).value, origin}, what);
  }
  // A foreign model stores a result with its zero point.
  std::string stored(const Number& result) const {
    return Math().add(result, origin != nullptr ? origin->zero_point : 0).decimal();
  }

  Words operator()(const reason::Reached& one) const {
    const auto& [name, remedy] = named(one.what, one.limit, one.proved);
    const std::string& limit = one.limit.text();
    const Interval& seen = one.attained;
    if (const auto* all = std::get_if<quantity::OffsetActivations>(&one.what)) {
      const Interval span = all->is_padded ? with_zero(seen) : seen;
      const Math math;
      return {
          format(
              "the activations reach {} and {}{}: {} values, which {} cannot hold with any "
              "offset{}",
              seen.lo.decimal(), seen.hi.decimal(), span != seen ? ", and the padding is 0" : "",
              math.add(math.subtract(span.hi, span.lo), 1).decimal(), limit,
              share_over(math.add(math.subtract(span.hi, span.lo), 1),
                         math.add(math.subtract(one.limit.range().hi, one.limit.range().lo), 1))),
          remedy, limit, to_text(span)};
    }
    if (const std::optional<Number> end = one.limit.worst_end_outside(seen)) {
      return {format("{} reaches {}, outside {}{}", name, with_bits(*end, one.limit), limit,
                     share_over(Interval::point(*end), one.limit)),
              remedy, limit, end->decimal()};
    }
    return {format("{} reaches both {} and {}, and no {} window holds both{}", name,
                   seen.lo.decimal(), seen.hi.decimal(), limit, share_over(seen, one.limit)),
            remedy, limit, to_text(seen)};
  }

  Words operator()(const reason::Unproved& one) const {
    const auto& [name, remedy] = named(one.what, one.limit, one.proved);
    const std::string& limit = one.limit.text();
    const std::string clause =
        is_of_certificate
            ? format(
                  "{} lies within {} by the certificate, which {} does not hold; only the weights "
                  "can show whether it really overflows",
                  name, with_bits(one.proved, one.limit), limit)
            : format("{} is proved only within {}, which {} does not hold{}, and {}", name,
                     with_bits(one.proved, one.limit) + share_over(one.proved, one.limit), limit,
                     std::holds_alternative<quantity::OffsetActivations>(one.what)
                         ? " with any offset"
                         : "",
                     one.attained
                         ? "the inputs tried stay within " + with_bits(*one.attained, one.limit)
                         : "no input was found that shows it");
    return {clause, remedy, limit, to_text(one.proved)};
  }

  Words operator()(const reason::Constant& one) const {
    const auto& [name, remedy] = named(one.what, one.limit, one.values);
    const bool is_range = std::holds_alternative<quantity::Weights>(one.what);
    return {
        format("{} is {}, outside {}{}", name,
               is_range ? with_bits(one.values, one.limit) : with_bits(one.values.lo, one.limit),
               one.limit.text(),
               one.limit.admits(one.values) ? " as the other channels place it"
                                            : share_over(one.values, one.limit)),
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
    return {format("it needs a limit of {} on {}, and the target's is {}{}", value, member,
                   one.most, share_over(one.value, one.most)),
            format("a target whose limit on {} is {} or more", member, value),
            std::to_string(one.most), value};
  }

  Words operator()(const reason::UnlistedStride& one) const {
    std::vector<std::string> allowed;
    for (const whg1::Size& stride : one.allowed) allowed.push_back(text_of(stride));
    const std::string list = fmt::to_string(fmt::join(allowed, ", "));
    return {format("its stride is {}, and the target's transposed_stride allows only {}",
                   text_of(one.stride), list),
            "a model with one of those strides", list, text_of(one.stride)};
  }

  Words operator()(const reason::Clipped& one) const {
    Words words = (*this)(one.sum);
    words.clause +=
        format("; clipped there{}, it gives {} where the model gives {}",
               one.rest == 0 ? "" : format(" before the other {} is added", one.rest.decimal()),
               stored(one.other), stored(one.own));
    return words;
  }

  Words operator()(const reason::UnfitOperands& one) const {
    return {format("its operands are proved only within {} and {}, which {} × {} does not hold in "
                   "either order",
                   to_text(one.x), to_text(one.y), one.activation.text(), one.weight.text()),
            "wider operands, or a saturate policy on the node's inputs"};
  }

  Words operator()(const reason::NoEqualPair& one) const {
    const std::string own = text_of(one.own);
    const std::string allowed = format("{} with a shift from {} to {}",
                                       one.multipliers ? one.multipliers->text() : "any multiplier",
                                       one.shifts.lo, one.shifts.hi);
    return {
        format("multiplier {}{} {} pair of {}", own,
               one.shortened ? format(", which the target shortens to {},", text_of(*one.shortened))
                             : "",
               one.tried_equal_pairs ? "equals no" : "is not a", allowed),
        "a wider multiplier or range of shifts, or a model quantised for this one", allowed, own};
  }

  static std::string rounding_remedy(const TwoRoundings& two) {
    if (two.shortened && two.rounds_alike())
      return format("a wider multiplier, or a model quantised with multiplier {}",
                    text_of(*two.shortened));
    return format(
        "a target that rounds {}{}",
        two.model == Rounding::twice ? "twice (double)" : format("{}, once", name_of(two.model)),
        two.shortened ? ", and keeps the whole multiplier" : "");
  }

  // What the two sides do otherwise: the model's, and the target's.
  static std::pair<std::string, std::string> sides_of(const TwoRoundings& two) {
    const std::string lowered =
        two.lowered == 0 ? "" : ", bias lowered by " + two.lowered.decimal();
    if (!two.shortened) {
      return {format("the model's {}", name_of(two.model)),
              format("the target's {} (multiplier {}, shift {}{})", name_of(two.target),
                     two.scale.multiplier.decimal(), two.scale.shift, lowered)};
    }
    const bool rounds_alike = two.target == two.model && two.rounds_alike();
    const auto rounding = [&](Rounding own) {
      return rounds_alike ? "" : format(" and {}", name_of(own));
    };
    return {
        format("multiplier {}{}, as the model has it,", text_of(two.scale), rounding(two.model)),
        format("{}{}, to which the target shortens it{}", text_of(*two.shortened),
               rounding(two.target), lowered)};
  }

  Words operator()(const reason::RoundsOtherwise& one) const {
    const Math math;
    const std::string own = stored(one.two.model_result(one.t, math));
    const Interval results = one.two.target_results(one.t, math);
    const std::string other =
        stored(results.lo) + (results.lo == results.hi ? "" : " or " + stored(results.hi));
    const auto [model, target] = sides_of(one.two);
    const std::string clause =
        format("rq.t = {} gives {} by {} and {} by {}", one.t.decimal(), own, model, other, target);
    if (one.is_reached) return {clause, rounding_remedy(one.two), own, other};
    return {clause + ", but no input was found that gives such a value", rounding_remedy(one.two)};
  }

  Words operator()(const reason::InnerStepDiffers& one) const {
    const auto [model, target] = sides_of(one.two);
    return {format("it scales an operand, where {} and {} can differ by 1; whether that changes "
                   "the operator's result is not decided",
                   model, target),
            rounding_remedy(one.two)};
  }

  Words operator()(const reason::UnknownTie& one) const {
    const Math math;
    const Interval results = one.two.target_results(one.t, math);
    return {format("rq.t = {} gives {} by the model's {}, and is a tie between {} and {} for the "
                   "target, which does not say which way a tie goes",
                   one.t.decimal(), stored(one.two.model_result(one.t, math)),
                   name_of(one.two.model), stored(results.lo), stored(results.hi)),
            "ask the vendor, and write that rounding in place of \"nearest\" in the target file"};
  }

  Words operator()(const reason::RoundingsNotCompared& one) const {
    const auto [model, target] = sides_of(one.two);
    return {format("the results by {} and by {} were not compared in full: {}", model, target,
                   one.is_out_of_time ? "the time ran out" : "the numbers or the work pass a cap"),
            rounding_remedy(one.two)};
  }

  Words operator()(const reason::NotForProducts& one) const {
    return {format("the target's \"{}\" is for a conv, and it does not say how that applies to a "
                   "product of two tensors",
                   name_of(one.member)),
            "find out whether it applies, and if not, audit against a target file without it"};
  }

  Words operator()(const reason::NoMode& one) const {
    return {format("the target has no mode for this node's kind, \"{}\"", name_of(one.kind)),
            format("find out how the hardware does it, and audit against a target file that has a "
                   "mode for \"{}\"",
                   name_of(one.kind))};
  }

  Words operator()(const reason::Unsupported& one) const {
    return {format("the target lists {} as unsupported", one.op),
            format("a claim that leaves {} to software", one.op)};
  }

  Words operator()(const reason::Unlisted& one) const {
    return {format("the target does not say whether it supports {}", one.op),
            format("ask the vendor, and list {} under \"operators\" in the target file", one.op)};
  }

  Words operator()(const reason::UnlistedTable&) const {
    return {"it is a table of 256 results, and the target does not say that it can look one up",
            "if the hardware can, print the target with `wai-certify targets NAME`, list the step "
            "lut16 as supported, and audit against that file"};
  }

  Words operator()(const reason::UnstatedDivision&) const {
    return {
        "the target's requantisation is not shown to divide this sum exactly, and the target does "
        "not say how else it takes an average",
        "ask the vendor how an average pool divides, or compare that operator on the hardware"};
  }

  Words operator()(const reason::Unstated& one) const {
    return {format("the target does not state \"{}\", which this node needs", name_of(one.member)),
            format("ask the vendor, and add \"{}\" to the target file", name_of(one.member))};
  }

  Words operator()(const reason::NeedsModel& one) const {
    constexpr std::array<std::string_view, 7> missing{
        "the multipliers, shifts, biases and rounding",
        "the post biases, which might not fit the target's \"tensor\"",
        "the least and the greatest weight",
        "the sum of a channel's weights",
        "the kernel's size, stride and channels",
        "the kind of this sum and what it reads, which choose its mode",
        "which operator of the foreign file this node is part of"};
    return {
        format("a certificate does not hold {}", missing.at(static_cast<std::size_t>(one.missing))),
        "ask the vendor for the model, and audit that"};
  }

  Words operator()(const reason::Saturated&) const {
    return {"its bounds, or those of a node that feeds it, pass ±2^255 and so prove nothing"};
  }

  Words operator()(const reason::OutOfTime&) const {
    return {"the work ended before all of its channels were judged"};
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

  constexpr std::array<std::string_view, 7> doubts{
      "but software that requantises may add it too",
      "but no input was found that needs so large an offset",
      "but no two inputs were found that give different results, and a constant needs no "
      "requantisation",
      "but a compiler might move operands that do not fit",
      "but the accumulator saturates, and no input was found whose result that changes",
      "but a saturating accumulator may clip that value first",
      "but the target may scale the operands otherwise too, and the differences may cancel"};
  for (const Doubt doubt : objection.doubts)
    clauses.emplace_back(doubts.at(static_cast<std::size_t>(doubt)));
  return fmt::to_string(fmt::join(clauses, "; "));
}

std::string terms_of(const bounds::SumSite& site, const whg1::Origin& origin) {
  std::vector<std::string> terms;
  for (const bounds::SumSite::Term& term : site.listed) {
    terms.push_back(
        format("{} × {} {}", term.weight, term.activation,
               term.input ? "at " + text_of(*term.input, origin.input_index) : "in the padding"));
  }
  const std::string element = format(". Only the target forms this sum, in output element {}{}",
                                     text_of(site.output, origin.output_index),
                                     origin.output_index ? "" : " (channel, row, column)");
  if (terms.empty()) return element + ", and it has no term but the bias";
  return format(
      "{}. It adds that element's {}, each a weight × an activation: {}{}", element,
      site.rest == 0 ? report::counted(site.count, "nonzero term")
                     : report::counted(site.count, "greatest term") + " of one sign",
      fmt::join(terms, ", "),
      site.count > terms.size() ? format(", and {} more", site.count - terms.size()) : "");
}

std::string place_of(const Objection& objection, const Target& target) {
  std::string place;
  if (objection.channel) place += format(", channel {}", *objection.channel);
  if (objection.channels > 1) place += format(" and {} more", objection.channels - 1);
  if (target.modes.size() == 1) return place;
  for (const std::size_t mode : objection.modes) place += ", " + mode_text(target, mode);
  return place;
}

std::string remedy_for(const SumNeeds& needs) {
  const Number room = min(needs.limit.range().hi, -needs.limit.range().lo);
  const Number terms = Math::divide(room, max(1, needs.term.magnitude()));
  const std::string wider =
      format("an accumulator of {} bits", needs.limit.bits_for(needs.sum).value);
  if (needs.limit.admits(needs.terms))
    return wider + ", or one that leaves out the bias, since the terms alone fit";
  if (terms < 1) return wider;
  return format("{}, or a flush every {} into a wider one", wider,
                terms == 1 ? "term" : terms.decimal() + " terms");
}

bool is_question(const Objection& objection) {
  return objection.cause.rule == rules::unstated || objection.cause.rule == rules::needs_model;
}

}  // namespace

std::string mode_text(const Target& target, std::size_t mode) {
  const Mode& own = target.modes.at(mode);
  const bool is_ambiguous =
      own.bias && std::ranges::count(target.modes, own.title(), &Mode::title) > 1;
  return format("mode {} ({}{})", mode + 1, own.title(),
                is_ambiguous ? ", bias " + own.bias->text() : "");
}

report::Finding Wording::finding_of(const Objection& objection) const {
  const WordsFor words_for{is_of_certificate, node.origin.get()};
  const Words first = std::visit(words_for, objection.reasons.at(0));
  report::Finding finding{.rule = objection.cause.rule,
                          .outcome = outcome,
                          .message = format("{}{}: {}", node.words(), place_of(objection, target),
                                            clauses_of(objection, words_for)),
                          .node = node.id,
                          .expected = first.expected,
                          .actual = first.actual,
                          .origin = operator_of(node.origin)};
  if (!objection.cause.key.empty()) finding.key = objection.cause.key;
  if (objection.sum_needs) {
    finding.remedy = format("What would mend it at {} {}: {}", node.origin ? "operator" : "node",
                            node.origin ? node.origin->op->position : node.id.value,
                            remedy_for(*objection.sum_needs));
  } else if (!first.remedy.empty()) {
    const bool is_tie = std::holds_alternative<reason::UnknownTie>(objection.reasons.front());
    finding.remedy =
        (is_question(objection) || is_tie ? "To settle it: " : "What would mend it: ") +
        first.remedy;
  }
  if (node.origin && !is_run && outcome == report::Outcome::undetermined && !is_question(objection))
    finding.message += ". No input of the model reaches this node here, so none could show it";
  if (!objection.shown.empty() && node.origin && node.origin->follows_float_step)
    finding.message +=
        ". That is in our arithmetic: a requantisation comes before this sum, so a runtime may "
        "reach a slightly different value";
  if (!objection.shown.empty() && objection.shown.front().observation.site)
    finding.message += terms_of(*objection.shown.front().observation.site,
                                node.origin ? *node.origin : whg1::Origin());
  for (const auto& [mode, rule] : objection.modes_that_fail_sooner)
    finding.message += format(". In {}, {}", mode_text(target, mode), rule.description);
  return finding;
}

report::Finding Wording::headroom_finding_of(const Objection& objection, bool fits) const {
  report::Finding finding = finding_of(objection);
  finding.rule = rules::headroom;
  finding.message = format("with an accumulator that is {} narrower, at {}{}",
                           report::counted(target.headroom.value, "bit"), finding.message,
                           fits ? ". It does not overflow the real accumulator" : "");
  finding.remedy = "What would mend it: less headroom, or smaller weights or activations";
  return finding;
}

// The description of a rule says what is wrong, unless the rule is about what cannot be known.
std::string Wording::cause_for_headline(const Objection& objection) const {
  const report::Rule& rule = objection.cause.rule;

  const bool is_certain = outcome == report::Outcome::fails || is_question(objection) ||
                          rule == rules::saturated || rule == rules::time_limit;
  return format("at {} {}{}", node.origin ? node.origin->op->words() : node.words(),
                is_certain ? "" : "it is neither proved nor refuted that ", rule.description);
}

}  // namespace wai::audit
