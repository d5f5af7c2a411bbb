#include "certifier/explain/arithmetic.hpp"

#include <fmt/format.h>

#include "bounds/rules/rules.hpp"
#include "report/printable.hpp"

namespace wai::explain {
namespace {

using bounds::Interval;
using report::with_bits;
using whg1::Key;

class Narrator {
 public:
  explicit Narrator(const Worked& worked)
      : worked_(worked), x_(to_text(worked.inputs.front())), y_(to_text(worked.inputs.back())) {}

  std::vector<std::string> lines() && { return std::move(lines_); }

  void operator()(const whg1::Conv& op) {
    const whg1::IntArray weights =
        op.weights.row(worked_.channel, op.weights.size() / op.out_channels);
    const bounds::WeightSummary summary = bounds::summarise(weights);
    sum(fmt::format("Its {} weights", weights.size()), summary, op.requant, whg1::conv_keys);
  }

  void operator()(const whg1::ConvTranspose& op) {
    const auto size = [&](const bounds::WeightSums& sums) {
      bool saturated = false;
      bounds::Intermediates unused;
      return partial_sums(sums, worked_.inputs.front(),
                          op.requant.channel(worked_.channel).pre_bias, {saturated, unused, {}})
          .magnitude();
    };
    bounds::summarise(op, [&](const bounds::TransposedSummary& summary) {
      if (summary.channel != worked_.channel) return;
      if (summary.classes.size() > 1)
        lines_.push_back(fmt::format(
            "The stride sorts its taps into {} classes, and one output element sums one class.",
            summary.classes.size()));
      sum(summary.classes.size() > 1 ? "In the widest class, its weights" : "Its weights",
          {std::ranges::max(summary.classes, {}, size), summary.range}, op.requant,
          whg1::conv_transpose_keys);
    });
  }

  void operator()(const whg1::Rescale& op) {
    const whg1::Requant::Channel rq = op.requant.channel(worked_.channel);
    requantise(fmt::format("{} + {} (the pre bias)", x_, rq.pre_bias), rq);
  }

  void operator()(const whg1::Mul& op) {
    step(Key::mul_p, fmt::format("{} × {}", x_, y_));
    requantise("mul.p", op.requant.channel(worked_.channel));
  }

  void operator()(const whg1::Chscale& op) {
    const Range rows = worked_.loaded.graph.scalars[op.scalar];
    bounds::Hull multipliers;
    for (auto row = rows.lo; row <= rows.hi; ++row)
      multipliers.add(
          Interval::point(op.channel(static_cast<std::size_t>(row), worked_.channel).multiplier));
    lines_.push_back(
        fmt::format("Scalar {} chooses among rows {} to {}.", op.scalar.value, rows.lo, rows.hi));
    requantise(x_, op.channel(static_cast<std::size_t>(rows.lo), worked_.channel),
               to_text(multipliers.interval()));
  }

  void operator()(const whg1::Gram& op) {
    const whg1::Size size = worked_.loaded.plan[worked_.node.inputs.front()];
    products(std::uint64_t{size.height} * size.width, op.requant, whg1::gram_keys);
  }

  void operator()(const whg1::Apply& op) {
    products(worked_.loaded.graph.channels_in(worked_.node) / op.groups, op.requant,
             whg1::apply_keys);
  }

  void operator()(const whg1::Add& /*op*/) { result(fmt::format("{} + {}", x_, y_)); }
  void operator()(const whg1::ChunkAdd& /*op*/) { result(fmt::format("{0} + {0}", x_)); }
  void operator()(const whg1::Clamp& op) {
    result(fmt::format("{} clamped to {}", x_, to_text(Interval::of(op.range))));
  }
  void operator()(const whg1::Relu& /*op*/) { result(fmt::format("max({}, 0)", x_)); }
  void operator()(const whg1::Abs& /*op*/) { result(fmt::format("|{}|", x_)); }
  void operator()(const whg1::Lut16& /*op*/) {
    result(fmt::format("the table's least and greatest entry over {}", x_));
  }
  void operator()(const whg1::Fill& /*op*/) { result("the value, or its scalar's range"); }
  void operator()(const bounds::KeepsValues auto& /*op*/) { result("x, whose elements only move"); }
  void operator()(const OneOf<whg1::Concat, whg1::SubposMerge> auto& /*op*/) {
    result("the hull of the inputs");
  }

  void operator()(const whg1::Leaky& op) {
    step(Key::leaky_p, fmt::format("{} × the negative part of {}", op.slope, x_));
    result(fmt::format("the hull of leaky.p >> {} and the rest of x", op.shift));
  }

  void operator()(const whg1::Igdn& op) {
    const bounds::WeightSummary gamma =
        bounds::summarise(op.gamma.row(worked_.channel, op.beta.size()));
    step(Key::igdn_x2, x_ + "²");
    step(Key::igdn_gx2,
         fmt::format("{} (its gammas) × igdn.x2", to_text(Interval::of(gamma.range))));
    step(Key::igdn_term, fmt::format("igdn.gx2 >> {}", op.gamma_shift));
    step(Key::igdn_norm, fmt::format("{} (beta) + {} terms, whose gammas add up to {} and {}",
                                     op.beta[worked_.channel], op.beta.size(), gamma.sums.positive,
                                     gamma.sums.negative));
    step(Key::igdn_r, "the root of the finished sum");
    step(Key::igdn_xr, x_ + " × igdn.r");
    result(fmt::format("igdn.xr >> {}", op.result_shift));
  }

  void operator()(const whg1::LayernormC& op) {
    lines_.push_back(
        fmt::format("It normalises {} channels, with eps {}.", op.beta.size(), op.epsilon));
    describe_each();
    result(
        fmt::format("(ln.n × {} >> 16) + {}", op.gamma[worked_.channel], op.beta[worked_.channel]));
  }

  void operator()(const OneOf<whg1::L2norm, whg1::Softmax, whg1::Sigmoid> auto& /*op*/) {
    describe_each();
    result("the operator's fixed range");
  }

  void operator()(const whg1::Elu& op) {
    describe_each();
    result(fmt::format("the hull of elu.p >> 16, with alpha {}, and the positive part of x",
                       op.alpha));
  }

 private:
  void step(Key key, std::string_view how) {
    lines_.push_back(
        fmt::format("{} = {} = {}", name_of(key), how, with_bits(worked_.intermediates.at(key))));
  }
  void result(std::string_view how) {
    lines_.push_back(fmt::format("result = {} = {}", how, with_bits(worked_.result)));
  }

  void describe_each() {
    for (const auto& [key, interval] : worked_.intermediates) step(key, info_of(key).description);
  }

  void sum(std::string_view whose, const bounds::WeightSummary& weights,
           const whg1::Requant& requant, whg1::SumKeys keys) {
    const whg1::Requant::Channel rq = requant.channel(worked_.channel);
    const auto [positive, negative] = weights.sums;
    const Interval reach = with_zero(worked_.inputs.front());
    lines_.push_back(
        fmt::format("{} add up to {} where positive and {} where negative; its pre bias is {}.",
                    whose, positive, negative, rq.pre_bias));
    step(keys.term, fmt::format("{} (the weights) × {}", to_text(Interval::of(weights.range)), x_));
    bool saturated = false;
    bounds::Intermediates unused;
    const Interval ends =
        partial_sums(weights.sums, worked_.inputs.front(), rq.pre_bias, {saturated, unused, {}});
    const auto end = [&, p = positive, n = negative](
                         std::string_view name, const bounds::Number& by_positive,
                         const bounds::Number& by_negative, std::int64_t bias,
                         const bounds::Number& total) {
      lines_.push_back(fmt::format("{} partial sum = {} × {} + {} × {} + {} = {}", name, p,
                                   by_positive.decimal(), n, by_negative.decimal(), bias,
                                   total.decimal()));
    };
    end("greatest", reach.hi, reach.lo, std::max<std::int64_t>(rq.pre_bias, 0), ends.hi);
    end("least", reach.lo, reach.hi, std::min<std::int64_t>(rq.pre_bias, 0), ends.lo);
    step(keys.acc, "the hull of all partial sums");
    requantise(name_of(keys.acc), rq);
  }

  void products(std::uint64_t length, const whg1::Requant& requant, whg1::SumKeys keys) {
    step(keys.term, fmt::format("{} × {}", x_, y_));
    step(keys.acc, fmt::format("up to {} such terms", length));
    requantise(name_of(keys.acc), requant.channel(0));
  }

  void requantise(std::string_view t, const whg1::Requant::Channel& rq,
                  const std::optional<std::string>& multipliers = {}) {
    const bool adds_half = rq.rounding != whg1::Rounding::floor && rq.shift > 0;
    step(Key::rq_t, t);
    step(Key::rq_p,
         fmt::format("{} × rq.t{}", multipliers.value_or(std::to_string(rq.multiplier)),
                     adds_half ? fmt::format(", with or without 2^{}", rq.first_shift() - 1) : ""));
    step(Key::rq_q, fmt::format("the product >> {}, rounded {}", rq.shift, name_of(rq.rounding)));
    step(Key::rq_y, fmt::format("rq.q + {} (the post bias)", rq.post_bias));
  }

  const Worked& worked_;
  std::string x_;
  std::string y_;
  std::vector<std::string> lines_;
};

}  // namespace

std::vector<std::string> arithmetic_of(const Worked& worked) {
  Narrator narrator(worked);
  std::visit(narrator, worked.node.op);
  return std::move(narrator).lines();
}

}  // namespace wai::explain
