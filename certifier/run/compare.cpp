#include "certifier/run/compare.hpp"

#include <fmt/format.h>

#include "report/printable.hpp"

namespace wai::certifier {
namespace {

// Gives false if the outputs have other shapes, and then every value differs.
bool add_outputs(std::span<const Array> old, std::span<const Array> now, report::Samples& samples) {
  const bool are_alike = std::ranges::equal(old, now, {}, &Array::shape, &Array::shape);
  for (std::size_t k = 0; k < old.size(); ++k) {
    samples.values += old[k].data.size();
    if (!are_alike) samples.differing += old[k].data.size();
    for (std::size_t i = 0; are_alike && i < old[k].data.size(); ++i) {
      const auto [least, most] = std::minmax(old[k].data[i], now[k].data[i]);
      if (least != most) ++samples.differing;
      samples.largest = std::max(samples.largest, static_cast<std::uint64_t>(Int128{most} - least));
    }
  }
  return are_alike;
}

}  // namespace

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
    for (std::size_t i = 0; i < input.decodes.size(); ++i) {
      const Decoded wanted = before->decode(input, i, nullptr);
      if (wanted.refusal) throw Refusal(*wanted.refusal);
      if (!add_outputs(wanted.outputs, after->decode(input, i, nullptr).outputs, samples)) ++unlike;
    }
  }
  if (unlike == 0) return {samples, {}};
  return {samples,
          {fmt::format("For {}, {} refuses the input or gives outputs of other shapes, so all "
                       "those values count as differing.",
                       report::counted(unlike, "decode"), now.name)}};
}

}  // namespace wai::certifier
