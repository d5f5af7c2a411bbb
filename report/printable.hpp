#pragma once

#include <string>
#include <string_view>

#include "bounds/interval.hpp"

namespace wai::report {

// The text as one line of valid UTF-8 that cannot drive a terminal or reorder what a reader sees:
// control characters, direction marks and stray bytes become escapes such as \x1b and \u202e.
std::string printable(std::string_view text);

// The text with only its stray bytes escaped, for a format that quotes control characters itself.
std::string valid_utf8(std::string_view text);

// The offset of the first byte that is not valid UTF-8, or npos.
std::size_t find_invalid_utf8(std::string_view text);

// At most `most` bytes of the text, cut between characters, with "…" where more followed.
std::string shortened(std::string_view text, std::size_t most = 40);

std::string replaced(std::string_view text, std::string_view from, std::string_view to);

// "graph synth". A bare graph's role is called "graph", so that one is "the graph".
std::string graph_words(std::string_view role);
// "graph synth, node 2", or only the place in a bare graph.
std::string in_graph(std::string_view role, std::string_view place);

// "1 node", "2 nodes".
std::string counted(std::size_t count, std::string_view noun);

// "2147483648 (33 bits)"
std::string with_bits(const bounds::Number& value);
std::string with_bits(const bounds::Interval& range);

// The word quoted, if it needs that, for a command line that a person can paste into a shell.
std::string shell_word(std::string_view word);

}  // namespace wai::report
