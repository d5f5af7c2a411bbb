// Evaluates only a field of a decode, so that its cost does not follow the size of the input.
#pragma once

#include "bounds/search/field.hpp"

namespace wai::bounds {

// The geometry has a field from exact_field_of(), and the request holds that part of each data
// input. The observer sees each tensor's window, whose values are those of the first decode of any
// input that has the request's values there. Throws a Refusal if a check refuses one of them.
void decode_field(const whg1::Graph& graph, const Makers& makers, const Geometry& geometry,
                  const whg1::Request& request, const whg1::Evaluator& evaluator,
                  whg1::Observer& observer);

}  // namespace wai::bounds
