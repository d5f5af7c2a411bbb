#include "certifier/audit/target.hpp"

#include <fmt/core.h>

#include "certifier/spelling.hpp"
#include "report/printable.hpp"

namespace wai::audit {
namespace {

using json::Kind;
using json::Value;
using Words = std::span<const std::string_view>;

constexpr Range positive{1, json::any_int64.hi};
// Every channel is judged against every entry of every mode.
constexpr std::size_t most_entries = 64;

std::size_t position_among(Words known, std::string_view word, const Value& place,
                           std::string_view what) {
  const auto found = std::ranges::find(known, word);
  if (found != known.end()) return static_cast<std::size_t>(found - known.begin());
  const std::string hint = certifier::suggestion(word, known);
  place.refuse(fmt::format("unknown {} \"{}\"{}", what, report::shortened(word),
                           hint.empty() ? "; known here: " + certifier::listed(known) : hint));
}

// An unknown member is an error, so that a slip cannot drop a limit.
void allow_only(const Value& object, std::initializer_list<std::string_view> known) {
  for (const Value member : object.members()) position_among(known, member.key(), member, "member");
}

template <class Read>
auto if_given(const Value& object, std::string_view key, const Read& read) {
  const std::optional<Value> member = object.find(key);
  return member ? std::optional(read(*member)) : std::nullopt;
}

std::vector<Value> entries_of(const Value& list) {
  if (const std::size_t count = list.items().count(); count == 0 || count > most_entries) {
    list.refuse(fmt::format("the list has {} entries; it must have 1 to {}", count, most_entries));
  }
  return list.items().list();
}

std::int64_t read_positive(const Value& value) { return value.integer_or_digits(positive); }

Number read_end(const Value& value) {
  const bool is_text = value.is(Kind::string);
  if (!is_text) value.expect(Kind::number);
  if (value.raw() == "-0") return 0;
  const std::optional<Number> end = Number::parse(is_text ? value.string() : value.raw());
  if (!end)
    value.refuse("an end of a range is an integer within ±2^255, with no fraction or exponent");
  return *end;
}

Limit read_limit(const Value& value) {
  if (value.is(Kind::string)) {
    if (auto limit = Limit::parse(value.string())) return *limit;
  } else if (value.is(Kind::array) && value.items().count() == 2) {
    const std::vector<Value> ends = value.items().list();
    const Interval range{read_end(ends[0]), read_end(ends[1])};
    if (range.lo > range.hi) value.refuse(fmt::format("the range {} is empty", to_text(range)));
    return Limit(range);
  }
  value.refuse(fmt::format(R"(a range is "sN", "uN" or "zN" with N from 1 to {}, or [lo, hi])",
                           Limit::most_bits));
}

Range read_shift(const Value& value) {
  const Limit limit = read_limit(value);
  const Interval& range = limit.range();
  const auto shifts = intersection(
      limit.is_window() ? Interval{0, Math().subtract(range.hi, range.lo)} : range, {0, 127});
  if (!shifts) value.refuse("the range holds no shift from 0 to 127");
  return {static_cast<std::int64_t>(shifts->lo.small()),
          static_cast<std::int64_t>(shifts->hi.small())};
}

RequantUnit read_unit(const Value& object) {
  allow_only(object, {"multiplier", "shift", "rounding", "input", "output", "input_pow2"});
  RequantUnit unit;
  unit.multiplier = if_given(object, "multiplier", read_limit);
  unit.shift = if_given(object, "shift", read_shift);
  unit.input = if_given(object, "input", read_limit);
  unit.output = if_given(object, "output", read_limit);
  unit.input_pow2 = if_given(object, "input_pow2", [](const Value& k) {
    return k.integer_or_digits({-256, 256});
  });
  if (const auto list = object.find("rounding")) {
    for (const Value& name : entries_of(*list)) {
      const auto rounding =
          static_cast<Rounding>(position_among(rounding_names, name.string(), name, "rounding"));
      if (std::ranges::find(unit.roundings, rounding) == unit.roundings.end())
        unit.roundings.push_back(rounding);
    }
  }
  return unit;
}

bool says(const Value& value, std::string_view word) {
  if (!value.is(Kind::string)) return false;
  position_among({&word, 1}, value.string(), value, "word");
  return true;
}

Mode read_mode(const Value& object) {
  allow_only(object, {"activation", "weight", "accumulator", "bias", "overflow", "bias_after",
                      "weight_abs_sum", "partial", "requant"});
  Mode mode;
  mode.activation = if_given(object, "activation", read_limit);
  mode.weight = if_given(object, "weight", read_limit);
  mode.accumulator = if_given(object, "accumulator", read_limit);
  mode.bias = if_given(object, "bias", read_limit);
  mode.weight_abs_sum = if_given(object, "weight_abs_sum", [](const Value& most) {
    return most.integer_or_digits({0, positive.hi});
  });
  if (const auto overflow = object.find("overflow")) {
    overflow->expect(Kind::string);
    mode.wraps = says(*overflow, "wrap");
  }
  if (const auto after = object.find("bias_after")) mode.bias_after = after->boolean();
  if (const auto partial = object.find("partial")) {
    allow_only(*partial, {"terms", "range"});
    mode.partial = {static_cast<std::size_t>(read_positive(partial->at("terms"))),
                    read_limit(partial->at("range"))};
  }
  if (const auto requant = object.find("requant")) {
    mode.software_requant = says(*requant, "software");
    if (!mode.software_requant)
      std::ranges::transform(entries_of(*requant), std::back_inserter(mode.requant), read_unit);
  }
  return mode;
}

KernelLimits read_kernel_limits(const Value& object) {
  allow_only(object, {"kernel", "kernel_height", "kernel_area", "stride", "transposed_stride"});
  const auto most = [&](std::string_view key) { return if_given(object, key, read_positive); };
  return {most("kernel"), most("kernel_height"), most("kernel_area"), most("stride"),
          most("transposed_stride")};
}

void read_operators(const Value& object, Target& target) {
  allow_only(object, {"supported", "unsupported"});
  std::vector<std::string_view> names;
  for (std::size_t code = 1; code <= whg1::operator_count; ++code)
    names.push_back(name_of(whg1::operator_with_code(code).value()));
  for (const Value list : object.members()) {
    for (const Value item : list.items()) {
      const std::string_view name = names[position_among(names, item.string(), item, "operator")];
      (list.key() == "supported" ? target.supported : target.unsupported).insert(name);
      if (target.supported.contains(name) && target.unsupported.contains(name))
        item.refuse(fmt::format("{} is in both lists", name));
    }
  }
}

}  // namespace

std::string Mode::title() const {
  const auto text = [](const std::optional<Limit>& limit) { return limit ? limit->text() : "?"; };
  return fmt::format("{} × {} → {}", text(activation), text(weight), text(accumulator));
}

Target read_target(const Value& root) {
  Target target;
  const std::optional<Value> profile = root.find("profile");
  if (profile) {
    allow_only(root, {"name", "source", "profile"});
    constexpr std::array<std::string_view, 2> names{"acc32", "acc64"};
    target.profile =
        bounds::profiles.at(position_among(names, profile->string(), *profile, "profile"));
  } else {
    allow_only(root, {"name", "source", "modes", "tensor", "limits", "operators"});
  }
  if (const auto name = root.find("name")) target.name = name->string();
  if (const auto source = root.find("source")) target.source = source->string();
  if (const auto modes = root.find("modes"))
    std::ranges::transform(entries_of(*modes), std::back_inserter(target.modes), read_mode);
  target.tensor = if_given(root, "tensor", read_limit);
  if (const auto limits = root.find("limits")) target.limits = read_kernel_limits(*limits);
  if (const auto operators = root.find("operators")) {
    target.software_operators = says(*operators, "software");
    if (!target.software_operators) read_operators(*operators, target);
  }
  if (target.software_operators) {
    target.tensor.reset();
    for (Mode& mode : target.modes) mode.software_requant = mode.requant.empty();
  }
  return target;
}

}  // namespace wai::audit
