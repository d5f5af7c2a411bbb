// The inputs that a user really has, where the model declares more.
#pragma once

#include "certifier/set/set.hpp"

namespace wai::audit {

struct InputRange {
  std::size_t input = 0;  // among the data inputs of each graph, or of a foreign model
  Range range{};

  bool operator==(const InputRange&) const = default;
  // As it is written: "0:255", or "1:0:255".
  std::string text() const;
};

using InputRanges = std::vector<InputRange>;

// Adds "[K:]LO:HI". Throws a Refusal.
void add_input_range(std::string_view text, InputRanges& ranges);

// "input 0 within [0, 255] and input 1 within [-8, 7]", with what that means for these graphs.
std::string words_of(const InputRanges& ranges, std::span<const certifier::Role> roles = {});

// Whether the model's own runtime takes floats for one of these inputs.
bool limits_float_input(const InputRanges& ranges, std::span<const certifier::Role> roles);

// The role's graph, declared to take no other inputs. Throws a Refusal for a range that the graph
// does not declare room for.
whg1::LoadedGraph load_narrowed(const certifier::Role& role, const InputRanges& ranges);

}  // namespace wai::audit
