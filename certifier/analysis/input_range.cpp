#include "certifier/analysis/input_range.hpp"

#include <fmt/format.h>

#include <charconv>
#include <ranges>

#include "report/printable.hpp"

namespace wai::audit {
namespace {

// A foreign model's input that no imported operator reads has no tensor.
std::vector<std::optional<TensorId>> numbered_inputs(const certifier::Role& role,
                                                     const whg1::Graph& graph) {
  std::vector<std::optional<TensorId>> inputs;
  for (const whg1::Input& input : graph.inputs) {
    if (input.kind == whg1::InputKind::data && !input.is_from_cut)
      inputs.emplace_back(input.tensor);
  }
  for (std::size_t k = 0; role.imported && k < role.imported->inputs.size(); ++k) {
    if (!role.imported->inputs[k].places.valid())
      inputs.emplace(inputs.begin() + static_cast<std::ptrdiff_t>(k));
  }
  return inputs;
}

std::optional<certifier::Quantisation> float_end_of(const InputRange& one,
                                                    std::span<const certifier::Role> roles) {
  const certifier::Foreign* foreign = roles.empty() ? nullptr : roles.front().imported.get();
  return foreign != nullptr && one.input < foreign->inputs.size()
             ? foreign->inputs[one.input].float_end
             : std::nullopt;
}

}  // namespace

std::string InputRange::text() const {
  return fmt::format("{}{}:{}", input == 0 ? "" : fmt::format("{}:", input), range.lo, range.hi);
}

void add_input_range(std::string_view text, InputRanges& ranges) {
  const auto fault = [&](std::string_view why) {
    return Refusal(fmt::format("the input range \"{}\" {}", report::shortened(text), why));
  };
  std::vector<std::int64_t> numbers;
  bool is_valid = true;
  for (const auto part : std::views::split(text, ':')) {
    const std::string_view digits(part.begin(), part.end());
    const auto [end, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), numbers.emplace_back());
    is_valid = is_valid && error == std::errc() && end == digits.data() + digits.size();
  }
  if (numbers.size() == 2) numbers.insert(numbers.begin(), 0);
  if (!is_valid || numbers.size() != 3 || numbers.front() < 0)
    throw fault("is not LO:HI, or K:LO:HI for input K, in whole numbers within 64 bits");
  const InputRange added{static_cast<std::size_t>(numbers[0]), {numbers[1], numbers[2]}};
  if (added.range.lo > added.range.hi) throw fault("is empty; the lower end comes first");
  if (std::ranges::count(ranges, added.input, &InputRange::input) != 0)
    throw fault(fmt::format("is the second for input {}; keep one", added.input));
  ranges.push_back(added);
}

std::string words_of(const InputRanges& ranges, std::span<const certifier::Role> roles) {
  std::string words;
  for (const InputRange& one : ranges) {
    words += fmt::format("{}input {} within [{}, {}]", words.empty() ? "" : " and ", one.input,
                         one.range.lo, one.range.hi);
    if (const auto end = float_end_of(one, roles)) {
      words += fmt::format(" (stored integers, which stand for the floats {:.4g} to {:.4g})",
                           end->real_of(one.range.lo), end->real_of(one.range.hi));
    }
  }
  return words + (roles.size() > 1 && !ranges.empty() ? " in each graph" : "");
}

bool limits_float_input(const InputRanges& ranges, std::span<const certifier::Role> roles) {
  return std::ranges::any_of(
      ranges, [&](const InputRange& one) { return float_end_of(one, roles).has_value(); });
}

whg1::LoadedGraph load_narrowed(const certifier::Role& role, const InputRanges& ranges) {
  whg1::LoadedGraph loaded = role.load();
  const std::vector<std::optional<TensorId>> inputs = numbered_inputs(role, loaded.graph);
  for (const InputRange& one : ranges) {
    const auto fault = [&](const std::string& why) {
      return Refusal(fmt::format("the input range {} cannot be used, because {} {}", one.text(),
                                 report::graph_words(role.name), why))
          .in_file(role.file);
    };
    if (one.input >= inputs.size())
      throw fault(
          fmt::format("has {}, numbered from 0", report::counted(inputs.size(), "data input")));
    if (!inputs[one.input]) throw fault(fmt::format("does not read input {}", one.input));
    whg1::TensorDecl& tensor = loaded.graph.tensors[*inputs[one.input]];
    if (!tensor.range.holds(one.range.lo) || !tensor.range.holds(one.range.hi))
      throw fault(fmt::format("declares only [{}, {}] for input {}; give a range inside that",
                              tensor.range.lo, tensor.range.hi, one.input));
    tensor.range = one.range;
  }
  // What no runtime requantises follows the inputs that are given.
  for (whg1::Node& node : loaded.graph.nodes) {
    if (!ranges.empty() && is_any_value(node.origin) && !node.origin->follows_float_step)
      node.origin = std::make_shared<const whg1::Origin>(whg1::Origin{node.origin->op});
  }
  return loaded;
}

}  // namespace wai::audit
