#include "bounds/tight/substitution.hpp"

#include <cstdlib>

namespace wai::bounds {
namespace {

// The most that rounding adds to the coefficient times the exact quotient. A floor is below that
// quotient by less than 1, and any other rounding within a half of it. Rounding twice adds the
// first half, which the second shift makes smaller.
Int128 rounding_error(const whg1::Requant::Channel& rq, std::int64_t coefficient) {
  if (rq.rounding == whg1::Rounding::floor) return std::max<std::int64_t>(-coefficient, 0);
  const Int128 half = (std::abs(coefficient) + 1) / 2;
  return rq.rounding == whg1::Rounding::twice ? half + (half >> (rq.shift - rq.first_shift())) + 1
                                              : half;
}

// Each step keeps this true: objective * 2^fraction_bits <= constant_ + the sum of all forms_.
class Substitution {
 public:
  Substitution(const LinearSetting& setting, const Objective& objective)
      : setting_(setting), objective_(objective) {}

  void start() {
    const Element& element = objective_.element;
    const Window here{{element.y, element.y}, {element.x, element.x}};
    Form form(setting_.graph.channels_out(*objective_.node), here);
    // A real element lies whole periods on from this one, so no position from 0 is before the
    // start.
    if (objective_.reach == Reach::inside) form.sure = {{0, element.y}, {0, element.x}};
    form.add(form.index_of(element), objective_.sign * (Int128{1} << objective_.fraction_bits));
    through_sum(*objective_.node, form, objective_.terms);
  }

  // Replaces the form on this tensor by forms on those that it is computed from.
  void eliminate(TensorId tensor) {
    auto entry = forms_.extract(tensor);
    if (entry.empty()) return;
    Form& form = entry.mapped();
    const TensorStep& step = setting_.steps[tensor];
    const whg1::Node& node = *step.node;
    if (!step.policy.empty()) through_piecewise(step.policy, form);
    if (!step.function.empty()) through_piecewise(step.function, form);
    if (whg1::requant_of(node.op) != nullptr) through_requant(step, form);

    if (step.kernel) {
      through_sum(node, form, Objective::Terms::all);
    } else if (step.move) {
      through_move(node, *step.move, tensor, form);
    } else if (std::holds_alternative<whg1::ChunkAdd>(node.op)) {
      through_chunk_add(node, form);
    } else {
      for (const TensorId input : node.inputs) deliver(input, form);
    }
  }

  // The bound that follows if each remaining element is anywhere in its interval.
  Int128 bound() const {
    Int128 total = constant_;
    for (const auto& entry : forms_) {
      const Form& form = entry.second;
      const ByPlace<Range>& values = setting_.steps[entry.first].values;
      form.for_each_position([&](std::int64_t y, std::int64_t x,
                                 std::span<const std::int64_t> coefficients) {
        const std::span<const Range> ranges = values.at(form, y, x);
        for (std::size_t channel = 0; channel < ranges.size(); ++channel) {
          const Int128 coefficient = coefficients[channel];
          add_checked(total,
                      std::max(coefficient * ranges[channel].lo, coefficient * ranges[channel].hi));
        }
      });
    }
    // The objective is an integer, so its bound may be rounded down.
    return total >> objective_.fraction_bits;
  }

 private:
  void deliver(TensorId tensor, Form form) {
    form.repeat = setting_.cone.repeats.at(tensor);
    const auto found = forms_.find(tensor);
    if (found == forms_.end()) {
      forms_.emplace(tensor, std::move(form));
    } else {
      found->second.add(form);
    }
  }

  std::int64_t take_line(const PiecewiseLinear& function, std::int64_t coefficient) {
    const Line line = function.above(coefficient);
    add_checked(constant_, line.constant);
    return line.slope;
  }

  void through_piecewise(const ByPlace<PiecewiseLinear>& functions, Form& form) {
    form.replace_each([&](std::int64_t y, std::int64_t x) {
      return
          [this, here = functions.at(form, y, x)](std::uint32_t channel, std::int64_t coefficient) {
            return take_line(here[channel], coefficient);
          };
    });
  }

  // From a form on R(t * m, s) + post to one on t - pre.
  void through_requant(const TensorStep& step, Form& form) {
    form.replace_each([&](std::int64_t y, std::int64_t x) {
      return [&, t = step.requantised.at(form, y, x)](std::uint32_t channel,
                                                      std::int64_t coefficient) {
        return take_slope(step.requant[channel], t[channel], coefficient);
      };
    });
  }

  std::int64_t take_slope(const whg1::Requant::Channel& rq, Range t, std::int64_t coefficient) {
    const auto divides = [&](Int128 value) {
      return (static_cast<UInt128>(value) & ((UInt128{1} << rq.shift) - 1)) == 0;
    };
    const Int128 product = Int128{coefficient} * rq.multiplier;
    const std::int64_t slope = Form::narrowed(product >> rq.shift);
    // The slope was rounded down by less than 1.
    if (!divides(product)) add_checked(constant_, std::max<std::int64_t>(t.hi, 0));
    if (!divides(rq.multiplier)) add_checked(constant_, rounding_error(rq, coefficient));
    add_checked(constant_, Int128{coefficient} * rq.post_bias + Int128{slope} * rq.pre_bias);
    return slope;
  }

  // A tap that may be padding adds either its term or 0, so at most the term's positive part. That
  // is also what every tap adds to the greatest partial sum.
  void through_sum(const whg1::Node& node, const Form& on_sums, Objective::Terms terms) {
    const TensorStep& input = setting_.steps[node.inputs.front()];
    Form form = setting_.tap_orders.at(&node).substitute(on_sums, setting_.effort);
    form.repeat = setting_.cone.repeats.at(node.inputs.front());
    form.replace_each([&](std::int64_t y, std::int64_t x) {
      return [this, is_whole = terms == Objective::Terms::all && form.is_sure(y, x),
              positive = input.positive_part.at(form, y, x),
              negative = input.negative_part.at(form, y, x)](std::uint32_t channel,
                                                             std::int64_t coefficient) {
        return is_whole ? coefficient
                        : take_line((coefficient > 0 ? positive : negative)[channel], coefficient);
      };
    });
    deliver(node.inputs.front(), std::move(form));
  }

  void through_move(const whg1::Node& node, const Move& move, TensorId output, const Form& form) {
    const auto source = [&](const Element& element) {
      return source_of(setting_.graph, node, move, output, element);
    };
    std::map<TensorId, Window> windows;
    form.for_each([&](const Element& element, std::int64_t /*coefficient*/) {
      const Source from = source(element);
      windows[from.tensor].include(from.element.y, from.element.x);
    });
    std::map<TensorId, Form> moved;
    for (const auto& [tensor, window] : windows)
      moved.try_emplace(tensor, setting_.graph.tensors[tensor].channels, window);
    form.for_each([&](const Element& element, std::int64_t coefficient) {
      const Source from = source(element);
      Form& part = moved.at(from.tensor);
      part.add(part.index_of(from.element), coefficient);
    });

    const auto sure_input = [&](Span sure, std::int64_t offset) -> Span {
      return {floor_div(Form::narrowed(Int128{sure.first} * move.up), move.down) + offset,
              floor_div(Form::narrowed((Int128{sure.last} + 1) * move.up - 1), move.down) + offset};
    };
    for (auto& [tensor, part] : moved) {
      if (form.sure)
        part.sure = {sure_input(form.sure->rows, move.top),
                     sure_input(form.sure->columns, move.left)};
      deliver(tensor, std::move(part));
    }
  }

  void through_chunk_add(const whg1::Node& node, const Form& form) {
    Form both(2 * form.channels(), form.window());
    both.sure = form.sure;
    form.for_each([&](const Element& element, std::int64_t coefficient) {
      both.add(both.index_of(element), coefficient);
      both.add(both.index_of(element) + form.channels(), coefficient);
    });
    deliver(node.inputs.front(), std::move(both));
  }

  const LinearSetting& setting_;
  const Objective& objective_;
  Int128 constant_ = 0;
  std::map<TensorId, Form> forms_;
};

}  // namespace

// Every stage gives a valid bound, and a later one is not always tighter, so the least is kept.
std::optional<Int128> bound_from_above(const LinearSetting& setting, const Objective& objective,
                                       Int128 enough) {
  Substitution substitution(setting, objective);
  std::optional<Int128> best;
  try {
    substitution.start();
    best = substitution.bound();
    for (const TensorId tensor : setting.cone.tensors) {
      if (*best <= enough) break;
      substitution.eliminate(tensor);
      best = std::min(*best, substitution.bound());
    }
  } catch (const FormTooLarge&) {
    return best;
  }
  return best;
}

}  // namespace wai::bounds
