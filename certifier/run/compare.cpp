#include "certifier/run/compare.hpp"

#include <fmt/format.h>

#include "report/printable.hpp"
#include "report/spelling.hpp"

namespace wai::certifier {
namespace {

// Gives false if the outputs have other shapes, and then every value differs.
bool add_outputs(std::span<const Array> old, std::span<const Array> now, report::Samples& samples) {
  const bool are_alike = std::ranges::equal(old, now, {}, &Array::shape, &Array::shape);
  for (std::size_t k = 0; k < old.size(); ++k) {
    if (are_alike) {
      compare_values(old[k].data, now[k].data, samples);
    } else {
      samples.values += old[k].data.size();
      samples.differing += old[k].data.size();
    }
  }
  return are_alike;
}

}  // namespace

void compare_values(std::span<const std::int64_t> right, std::span<const std::int64_t> given,
                    report::Samples& figures) {
  figures.values += right.size();
  for (std::size_t i = 0; i < right.size(); ++i) {
    const auto [least, most] = std::minmax(right[i], given[i]);
    if (least != most) ++figures.differing;
    figures.largest = std::max(figures.largest, static_cast<std::uint64_t>(Int128{most} - least));
  }
}

bool GivenArray::could_hold(const std::vector<std::int64_t>& values) const {
  const std::uint64_t kept = ~std::uint64_t{0} >> (bare_type ? 64 - 8 * bare_type->bytes : 0);
  return std::ranges::equal(data, values, [kept](std::int64_t one, std::int64_t other) {
    return (static_cast<std::uint64_t>(one ^ other) & kept) == 0;
  });
}

GivenArray read_given(const File& file, const Array& right, ElementType type) try {
  const Bytes bytes = file.blob->bytes();
  const std::string wanted = fmt::format("the model's {} has {}", whg1::shape_text(right.shape),
                                         report::counted(right.data.size(), "element"));
  if (report::lower_case(file.name).ends_with(".bin")) {
    if (bytes.size() == right.data.size() * type.bytes)
      return {file.name, read_bare_elements(bytes, type), type};
    throw Refusal(fmt::format("it has {}, but {} of {}, which take {}",
                              report::counted(bytes.size(), "byte"), wanted, type.c_name(),
                              right.data.size() * type.bytes));
  }
  if (file.kind() != FileKind::npy)
    throw Refusal(
        "it is no NumPy .npy file; a file of bare elements needs a name that ends in .bin");
  Array array = read_npy(bytes, Shapes::any);
  if (array.data.size() == right.data.size()) return {file.name, std::move(array.data)};
  throw Refusal(fmt::format("its shape is {}, but {}", whg1::shape_text(array.shape), wanted));
} catch (const Refusal& refusal) {
  throw refusal.in_file(file.name);
}

std::optional<Difference> difference_of(const Array& right, const GivenArray& given,
                                        report::Samples& figures) {
  report::Samples alone;
  compare_values(right.data, given.data, alone);
  figures = {figures.values + alone.values, figures.differing + alone.differing,
             std::max(figures.largest, alone.largest)};
  const auto [own, other] = std::ranges::mismatch(right.data, given.data);
  if (own == right.data.end()) return std::nullopt;
  return Difference{
      *own, *other,
      fmt::format("element {} is {}, where the model gives {}; {}",
                  whg1::shape_text(whg1::index_at(own - right.data.begin(), right.shape)), *other,
                  *own, alone.words_with_share("value"))};
}

ComparedOutputs compare_outputs(const NamedRoles& old, const NamedRoles& now,
                                const SampleFiles& given) {
  const auto& [files, role, limit] = given;
  report::Samples samples;
  std::size_t unlike = 0;
  for (const File& file : files) {
    const RunInput input =
        read_run_input({&file, 1}, {}, old.roles.front().imported ? Shapes::any : Shapes::of_graph);
    const Role& old_role = chosen_role(old.roles, role, input, old.name);
    std::optional<Runner> before;
    std::optional<Runner> after;
    try {
      before.emplace(old_role, limit);
      if (input.shapes == Shapes::any && !now.roles.front().imported)
        throw Refusal("only one of the models takes tensors of its own shapes");
      after.emplace(
          now.roles.size() == 1 ? now.roles.front() : chosen_role(now.roles, role, input, now.name),
          limit);
    } catch (const Refusal& refusal) {
      return {{}, {"They were not compared: " + refusal.message()}};
    }
    before->check_cost_of(input);
    after->check_cost_of(input);
    for (std::size_t i = 0; i < input.decodes.size(); ++i) {
      const Decoded wanted = before->decode(input, i, nullptr);
      if (wanted.refusal) throw Refusal(*wanted.refusal);
      if (!add_outputs(wanted.outputs, after->decode(input, i, nullptr).outputs, samples)) ++unlike;
    }
  }
  if (unlike == 0) return {samples, {samples.words() + '.'}};
  return {samples,
          {samples.words() + '.',
           fmt::format("For {}, {} refuses the input or gives outputs of other shapes, so all "
                       "those values count as differing.",
                       report::counted(unlike, "decode"), now.name)}};
}

}  // namespace wai::certifier
