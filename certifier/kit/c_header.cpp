#include <fmt/format.h>

#include "certifier/kit/files.hpp"
#include "report/printable.hpp"

namespace wai::kit {
namespace {

using certifier::Array;
using certifier::ElementType;

// C has no literal for the least 64-bit integer.
std::string literal(std::int64_t value) {
  return value == any_int64.lo ? "INT64_MIN" : std::to_string(value);
}

// C has no array of no elements.
std::string array_text(const std::string& name, const Array& array, ElementType type) {
  constexpr std::size_t per_line = 16;
  std::string text = fmt::format("static const {} {}[] = {{{}", type.c_name(), name,
                                 array.data.empty() ? "0" : "");
  for (std::size_t i = 0; i < array.data.size(); ++i)
    text += fmt::format("{}{},", i % per_line == 0 ? "\n  " : " ", literal(array.data[i]));
  return text + "\n};\n";
}

}  // namespace

std::string c_header(const Contents& kit) {
  const Vector& first = kit.vectors.front();
  std::string inputs;
  for (std::size_t k = 0; k < first.given.inputs.size(); ++k) {
    inputs += fmt::format("  const {} *input_{}; /* {} */\n", kit.types.inputs[k].c_name(), k,
                          whg1::shape_text(first.given.inputs[k].shape));
  }
  for (std::size_t k = 0; k < first.given.scalars.size(); ++k)
    inputs += fmt::format("  int64_t scalar_{};\n", k);
  if (kit.simulator.has_state()) inputs += "  int reset; /* if not 0, reset the state first */\n";

  std::string outputs;
  std::string comparisons;
  for (std::size_t k = 0; k < first.outputs.size(); ++k) {
    outputs += fmt::format("  const {} *output_{}; /* {} */\n", kit.types.outputs[k].c_name(), k,
                           whg1::shape_text(first.outputs[k].shape));
    comparisons += fmt::format(
        "    for (i = 0; i < vector->counts[{0}]; ++i) {{\n"
        "      if (!got.output_{0} || got.output_{0}[i] != vector->right.output_{0}[i]) "
        "++differences;\n"
        "    }}\n",
        k);
  }

  std::string arrays;
  std::string table;
  for (const Vector& vector : kit.vectors) {
    const auto add_arrays = [&](std::string_view kind, const std::vector<Array>& all,
                                const std::vector<ElementType>& types) {
      std::string names;
      for (std::size_t k = 0; k < all.size(); ++k) {
        const std::string name = fmt::format("wai_{}_{}_{}", vector.name, kind, k);
        arrays += array_text(name, all[k], types[k]);
        names += name + ", ";
      }
      return names;
    };
    table += "  {{" + add_arrays("input", vector.given.inputs, kit.types.inputs);
    for (const std::int64_t value : vector.given.scalars) table += literal(value) + ", ";
    if (kit.simulator.has_state()) table += vector.resets ? "1" : "0";
    table += "}, {" + add_arrays("output", vector.outputs, kit.types.outputs) + "}, {";
    for (const Array& output : vector.outputs) table += fmt::format("{}, ", output.data.size());
    table += "}},\n";
  }

  return fmt::format(
      R"(/* Test vectors for the model with the digest
 * {digest}.
 *
 * Write one function that runs the model and returns pointers to your own output buffers:
 *
 *   static wai_outputs run(const wai_inputs *inputs);
 *
 * wai_count_differences(run) then gives the number of output values that are wrong.
 * README.txt says which tensors these are. */
#ifndef WAI_VECTORS_H
#define WAI_VECTORS_H

#include <stdint.h>

#define WAI_VECTOR_COUNT {count}

typedef struct {{
{inputs}}} wai_inputs;

typedef struct {{
{outputs}}} wai_outputs;

typedef struct {{
  wai_inputs inputs;
  wai_outputs right;
  uint32_t counts[{output_count}]; /* of each output's elements */
}} wai_vector;

{arrays}
static const wai_vector wai_vectors[WAI_VECTOR_COUNT] = {{
{table}}};

static inline uint64_t wai_count_differences(wai_outputs (*run)(const wai_inputs *inputs)) {{
  uint64_t differences = 0;
  const wai_vector *vector;
  for (vector = wai_vectors; vector != wai_vectors + WAI_VECTOR_COUNT; ++vector) {{
    const wai_outputs got = run(&vector->inputs);
    uint32_t i;
{comparisons}  }}
  return differences;
}}

#endif
)",
      fmt::arg("digest", kit.model_sha256), fmt::arg("count", kit.vectors.size()),
      fmt::arg("inputs", inputs), fmt::arg("outputs", outputs),
      fmt::arg("output_count", first.outputs.size()), fmt::arg("arrays", arrays),
      fmt::arg("table", report::replaced(table, ", }", "}")), fmt::arg("comparisons", comparisons));
}

}  // namespace wai::kit
