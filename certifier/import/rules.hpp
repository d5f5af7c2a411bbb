// What every format asks of a file, and how each gets from the file to a finished model.
#pragma once

#include <fmt/format.h>

#include <set>

#include "certifier/import/builder.hpp"
#include "whg1/refusal.hpp"

namespace wai::importer {

template <class... Args>
void require(bool holds, fmt::format_string<Args...> reason, Args&&... args) {
  if (!holds) throw Refusal(fmt::format(reason, std::forward<Args>(args)...));
}

// Puts the place before that of any Refusal.
decltype(auto) within(const std::string& place, const auto& work) try {
  return work();
} catch (const Refusal& refusal) {
  throw refusal.within(place);
}

// A negative one counts from the end.
std::size_t axis_in(std::int64_t axis, std::size_t rank);
// The same for a transposition, which names each axis once.
std::vector<std::size_t> order_in(std::span<const std::int64_t> axes, std::size_t rank);
// The sizes of a reshaping, of which one may be -1 and takes the rest.
Shape reshaped(const Shape& from, Shape sizes);

// A tensor's or an operator's name, as a message shows it.
std::string short_name(std::string_view name);

// Why no operator can be imported, unless the model computes in floating point.
std::string first_cut_words(std::span<const certifier::Omitted> omitted);
[[noreturn]] void refuse_for_nothing_imported(const std::set<std::string>& types,
                                              std::string_view advice);

// A Try lowers the whole model. Real models take three at most.
template <class Try>
certifier::Foreign lower_in_tries(const auto& file, Budget budget) {
  constexpr std::size_t most_tries = 8;
  Choices choices;
  for (std::size_t tries = 1;; ++tries) {
    choices.is_last_try = tries == most_tries;
    Try attempt(file, choices, budget);
    std::optional<Choices> next = attempt.next_choices();
    if (!next) return std::move(attempt).finish();
    choices = std::move(*next);
  }
}

// Each gives an output of the model: one that outputs of the graph hold, and one that is constant.
certifier::ForeignOutput output_of(Builder& graph, std::string_view name, const Value& stored);
certifier::ForeignOutput output_of(Builder& graph, std::string_view name, const Shape& shape,
                                   Integers constant, Range type);

}  // namespace wai::importer
