#include "certifier/target/target.hpp"

#include <fmt/format.h>

#include "certifier/target/built_in.hpp"
#include "report/printable.hpp"
#include "report/spelling.hpp"

namespace wai::audit {
namespace {

using json::Kind;
using json::Value;
using Owner = TargetMemberRow::Owner;
using Absence = TargetMemberRow::Absence;

constexpr Range positive{1, any_int64.hi};
// Every channel is judged against every entry of every mode.
constexpr std::size_t most_entries = 64;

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

bool says(const Value& value, std::string_view word) {
  if (!value.is(Kind::string)) return false;
  position_among({&word, 1}, value.string(), value, "word");
  return true;
}

Mode& mode_of(Target& target) { return target.modes.back(); }
RequantUnit& unit_of(Target& target) { return mode_of(target).requant.back(); }

void read_members(const Value& object, Owner owner, Target& target) {
  std::vector<std::string_view> known;
  for (const TargetMemberRow& row : target_members()) {
    if (row.owner == owner) known.push_back(row.name);
  }
  allow_only(object, known);
  for (const TargetMemberRow& row : target_members()) {
    if (row.owner != owner) continue;
    if (const std::optional<Value> value = object.find(row.name)) {
      row.read(*value, target);
    } else if (row.absence == Absence::sets_no_limit &&
               (owner == Owner::requant ||
                (owner == Owner::mode && mode_of(target).is_for_sums()))) {
      target.unstated_limits.insert(row.name);
    }
  }
}

// A member of "limits" may stand in the target or in each mode.
void note_unstated_shape_limits(Target& target) {
  const auto is_stated = [&](TargetMember member) {
    const auto states = [&](const Mode& mode) {
      return !mode.is_for_sums() || mode.limits.states(member);
    };
    return target.limits.states(member) ||
           (!target.modes.empty() && std::ranges::all_of(target.modes, states));
  };
  for (const TargetMemberRow& row : target_members()) {
    if (row.owner == Owner::limits && row.absence == Absence::sets_no_limit &&
        !is_stated(row.member))
      target.unstated_limits.insert(row.name);
  }
}

void read_assumptions(const Value& list, Target& target) {
  for (const Value sentence : list.items()) target.assumptions.emplace_back(sentence.string());
}

void read_kinds(const Value& list, Target& target) {
  for (const Value& name : entries_of(list)) {
    mode_of(target).kinds.insert(
        static_cast<NodeKind>(position_among(node_kind_names, name.string(), name, "kind")));
  }
}

void read_limits_of_mode(const Value& object, Target& target) {
  Target own;
  read_members(object, Owner::limits, own);
  mode_of(target).limits = std::move(own.limits);
}

void read_modes(const Value& list, Target& target) {
  for (const Value& object : entries_of(list)) {
    target.modes.emplace_back();
    mode_of(target).index = target.modes.size() - 1;
    read_members(object, Owner::mode, target);
  }
}

void read_requant(const Value& value, Target& target) {
  mode_of(target).software_requant = says(value, "software");
  if (mode_of(target).software_requant) return;
  for (const Value& object : entries_of(value)) {
    mode_of(target).requant.emplace_back();
    read_members(object, Owner::requant, target);
  }
}

void read_partial(const Value& object, Target& target) {
  allow_only(object, {"terms", "range"});
  mode_of(target).partial = {static_cast<std::size_t>(read_positive(object.at("terms"))),
                             read_limit(object.at("range"))};
}

void read_overflow(const Value& word, Target& target) {
  constexpr std::array<std::string_view, 2> words{"wrap", "saturate"};
  mode_of(target).overflow =
      static_cast<Overflow>(position_among(words, word.string(), word, "word"));
}

void read_roundings(const Value& list, Target& target) {
  std::vector<Rounding>& roundings = unit_of(target).roundings;
  for (const Value& name : entries_of(list)) {
    const auto rounding = static_cast<Rounding>(
        position_among(whg1::rounding_names, name.string(), name, "rounding"));
    if (std::ranges::count(roundings, rounding) == 0) roundings.push_back(rounding);
  }
}

void read_operators(const Value& object, Target& target) {
  target.software_operators = says(object, "software");
  if (target.software_operators) return;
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

template <auto Field>
void read_mode_limit(const Value& value, Target& target) {
  mode_of(target).*Field = read_limit(value);
}

template <auto Field>
void read_unit_limit(const Value& value, Target& target) {
  unit_of(target).*Field = read_limit(value);
}

template <TargetMember Member>
void read_most(const Value& value, Target& target) {
  target.limits.most[Member] = read_positive(value);
}

void read_transposed_stride(const Value& value, Target& target) {
  if (!value.is(Kind::array)) return read_most<TargetMember::transposed_stride>(value, target);
  for (const Value& pair : entries_of(value)) {
    if (!pair.is(Kind::array) || pair.items().count() != 2)
      pair.refuse("each allowed stride is a pair [height, width], as in [[1, 1], [2, 2]]");
    const auto side = [&](std::size_t axis) {
      return static_cast<std::uint32_t>(pair.items().list()[axis].integer_or_digits(
          {1, std::numeric_limits<std::uint32_t>::max()}));
    };
    target.limits.transposed_strides.push_back({side(0), side(1)});
  }
}

constexpr Absence nothing = Absence::changes_nothing;
constexpr Absence no_limit = Absence::sets_no_limit;
constexpr Absence needed = Absence::leaves_undetermined;

// A new row also needs its condition in conditions/, which tests/certifier/target_test.cpp asks
// for.
constexpr auto rows = std::to_array<TargetMemberRow>({
    {TargetMember::name, "name", Owner::target, nothing,
     [](const Value& v, Target& t) { t.name = v.string(); }},
    {TargetMember::source, "source", Owner::target, nothing,
     [](const Value& v, Target& t) { t.source = v.string(); }},
    {TargetMember::assumptions, "assumptions", Owner::target, nothing, read_assumptions},
    {TargetMember::modes, "modes", Owner::target, needed, read_modes},
    {TargetMember::by_type, "by_type", Owner::target, nothing,
     [](const Value& v, Target& t) { t.by_type = v.boolean(); }},
    {TargetMember::tensor, "tensor", Owner::target, needed,
     [](const Value& v, Target& t) { t.tensor = read_limit(v); }},
    {TargetMember::limits, "limits", Owner::target, nothing,
     [](const Value& v, Target& t) { read_members(v, Owner::limits, t); }},
    {TargetMember::operators, "operators", Owner::target, needed, read_operators},
    {TargetMember::kinds, "kinds", Owner::mode, nothing, read_kinds},
    {TargetMember::activation, "activation", Owner::mode, needed,
     read_mode_limit<&Mode::activation>},
    {TargetMember::weight, "weight", Owner::mode, needed, read_mode_limit<&Mode::weight>},
    {TargetMember::accumulator, "accumulator", Owner::mode, needed,
     read_mode_limit<&Mode::accumulator>},
    {TargetMember::bias, "bias", Owner::mode, needed, read_mode_limit<&Mode::bias>},
    {TargetMember::overflow, "overflow", Owner::mode, nothing, read_overflow},
    {TargetMember::bias_after, "bias_after", Owner::mode, nothing,
     [](const Value& v, Target& t) { mode_of(t).bias_after = v.boolean(); }},
    {TargetMember::weight_abs_sum, "weight_abs_sum", Owner::mode, no_limit,
     [](const Value& v, Target& t) {
       mode_of(t).weight_abs_sum = v.integer_or_digits({0, positive.hi});
     }},
    {TargetMember::partial, "partial", Owner::mode, no_limit, read_partial},
    {TargetMember::requant, "requant", Owner::mode, needed, read_requant},
    {TargetMember::stored, "stored", Owner::mode, no_limit, read_mode_limit<&Mode::stored>},
    {TargetMember::mode_limits, "limits", Owner::mode, nothing, read_limits_of_mode},
    {TargetMember::multiplier, "multiplier", Owner::requant, needed,
     read_unit_limit<&RequantUnit::multiplier>},
    {TargetMember::multiplier_rounded, "multiplier_rounded", Owner::requant, nothing,
     [](const Value& v, Target& t) { unit_of(t).multiplier_rounded = v.boolean(); }},
    {TargetMember::shift, "shift", Owner::requant, needed,
     [](const Value& v, Target& t) { unit_of(t).shift = read_shift(v); }},
    {TargetMember::rounding, "rounding", Owner::requant, needed, read_roundings},
    {TargetMember::input, "input", Owner::requant, no_limit, read_unit_limit<&RequantUnit::input>},
    {TargetMember::input_pow2, "input_pow2", Owner::requant, no_limit,
     [](const Value& v, Target& t) {
       unit_of(t).input_pow2 = v.integer_or_digits({-256, 256});
     }},
    {TargetMember::product, "product", Owner::requant, no_limit,
     read_unit_limit<&RequantUnit::product>},
    {TargetMember::output, "output", Owner::requant, no_limit,
     read_unit_limit<&RequantUnit::output>},
    {TargetMember::kernel, "kernel", Owner::limits, no_limit, read_most<TargetMember::kernel>},
    {TargetMember::kernel_height, "kernel_height", Owner::limits, nothing,
     read_most<TargetMember::kernel_height>},
    {TargetMember::kernel_area, "kernel_area", Owner::limits, nothing,
     read_most<TargetMember::kernel_area>},
    {TargetMember::stride, "stride", Owner::limits, no_limit, read_most<TargetMember::stride>},
    {TargetMember::transposed_stride, "transposed_stride", Owner::limits, no_limit,
     read_transposed_stride},
    {TargetMember::channels, "channels", Owner::limits, no_limit,
     read_most<TargetMember::channels>},
    {TargetMember::terms, "terms", Owner::limits, no_limit, read_most<TargetMember::terms>},
});

}  // namespace

bool ShapeLimits::states(TargetMember member) const {
  return most.contains(member) ||
         (member == TargetMember::kernel && most.contains(TargetMember::kernel_area)) ||
         (member == TargetMember::transposed_stride && !transposed_strides.empty());
}

std::string Mode::title() const {
  if (!is_for_sums()) return "rescaling alone";
  const auto text = [](const std::optional<Limit>& limit) { return limit ? limit->text() : "?"; };
  return fmt::format("{} × {} → {}", text(activation), text(weight), text(accumulator));
}

Target Target::narrowed() const {
  Target narrower = *this;
  narrower.narrowed_by = headroom;
  for (Mode& mode : narrower.modes) {
    if (mode.accumulator) mode.accumulator = mode.accumulator->narrowed(headroom);
  }
  return narrower;
}

Target Target::for_sums_alone() const {
  Target alone = *this;
  alone.judges_only_sums = alone.software_operators = true;
  alone.tensor.reset();
  alone.supported.clear();
  alone.unsupported.clear();
  for (Mode& mode : alone.modes) {
    mode.judges_bias_alone = mode.bias || (mode.bias_after && !mode.requant.empty());
    mode.software_requant = true;
    mode.requant.clear();
    mode.stored.reset();
  }
  return alone;
}

std::vector<const Mode*> Target::modes_for(NodeKind kind) const {
  std::vector<const Mode*> found;
  for (const Mode& mode : modes) {
    if (mode.is_for(kind)) found.push_back(&mode);
  }
  return found;
}

std::optional<Limit> Target::limit_on(whg1::Key key) const {
  // The modes have the limits of a convolution and of requantisation.
  constexpr whg1::KeySet in_modes =
      whg1::KeySet("conv") | whg1::KeySet("convT") | whg1::KeySet("rq");
  std::optional<Limit> limit =
      in_modes.has(key) || key == whg1::Key::igdn_gx2 ? std::nullopt : tensor;
  if (profile && !(judges_only_sums && whg1::KeySet("rq").has(key)))
    limit = Limit::of_width(allowed_bits(*profile, info_of(key).width_class));
  return limit && is_accumulator(key) ? limit->narrowed(narrowed_by) : limit;
}

std::optional<Limit> Target::limit_on_tensors() const {
  return profile && !judges_only_sums
             ? Limit::of_width(allowed_bits(*profile, whg1::WidthClass::tensor))
             : tensor;
}

std::span<const TargetMemberRow> target_members() { return rows; }

std::string_view name_of(TargetMember member) {
  return std::ranges::find(rows, member, &TargetMemberRow::member)->name;
}

Target read_target(const Value& root) {
  Target target;
  if (const std::optional<Value> profile = root.find("profile")) {
    allow_only(root, {"name", "source", "assumptions", "profile"});
    target.profile = bounds::profiles.at(
        position_among(bounds::profile_names, profile->string(), *profile, "profile"));
    if (const auto name = root.find("name")) target.name = name->string();
    if (const auto source = root.find("source")) target.source = source->string();
    if (const auto list = root.find("assumptions")) read_assumptions(*list, target);
    return target;
  }
  read_members(root, Owner::target, target);
  note_unstated_shape_limits(target);
  if (target.software_operators) {
    target.tensor.reset();
    for (Mode& mode : target.modes) mode.software_requant = mode.requant.empty();
  }
  return target;
}

Target read_target(const certifier::File& file) try {
  const auto document = read_json(file);
  if (certifier::kind_of(document->root()) != certifier::FileKind::json) {
    throw Refusal(
        "it is a model or a certificate, where a target belongs; `wai-certify targets tosa-int8` "
        "prints one");
  }
  Target target = read_target(document->root());

  target.sha256 = file.blob->sha256();
  if (target.name.empty()) target.name = file.name;
  // A report names the target, and a reader must not take a changed copy for the original.
  if (is_built_in(target.name) && built_in_target(target.name).blob->text() != file.blob->text())
    target.name += " (not the built-in one)";
  target.argument = is_built_in(target.name) ? target.name : file.name;
  return target;
} catch (const Refusal& refusal) {
  throw refusal.in_file(file.name);
}

}  // namespace wai::audit
