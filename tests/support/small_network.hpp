// Seeded networks of the operators that a linear proof passes through, small enough to enumerate.
#pragma once

#include "tests/support/generator.hpp"
#include "whg1/builder.hpp"

namespace wai::test {

// One input with at most four values. It is unsized unless `max_size` is given.
GeneratedGraph small_network(std::uint64_t seed, std::size_t nodes, whg1::Size max_size = {});

// The same in memory, where most nodes round twice. Its file is the expanded graph.
GeneratedGraph small_network_rounding_twice(std::uint64_t seed, std::size_t nodes,
                                            whg1::Size max_size = {});
// A graph that may round twice. Throws a Refusal.
GeneratedGraph expanded(whg1::GraphBuilder builder);

// Every request of that size, or `most` random ones made of the range's ends if there are more.
void for_each_input(const whg1::Graph& graph, whg1::Size size, std::size_t most,
                    const std::function<void(const whg1::Request&)>& visit);

// So many cases, or fewer under a sanitizer. WAI_TEST_ROUNDS multiplies them, for a longer soak.
std::uint64_t cases(std::uint64_t usual);

}  // namespace wai::test
