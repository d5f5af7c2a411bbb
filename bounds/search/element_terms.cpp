#include "bounds/search/element_terms.hpp"

#include <tuple>

#include "bounds/search/terms.hpp"

namespace wai::bounds {
namespace {

Int128 magnitude_of(const SumSite::Term& term) {
  return term.product < 0 ? (-whg1::Exact(term.product)).value() : term.product;
}

}  // namespace

void ElementTerms::move_to(const Element& out) {
  out_ = out;
  terms_.clear();
  in_order_.clear();
  total_ = 0;
  for_each_term(kernel_, window_, out, [&](std::int64_t weight, const Element& in, bool inside) {
    const whg1::Exact x =
        whg1::Exact(inside ? input_.data[index_in(window_, in)] : 0) + measure_.offset;
    const Int128 product = (x * weight).value();
    total_ = total_ + product;
    in_order_.push_back(product);
    if (product != 0)
      terms_.push_back({weight, x.value(), inside ? std::optional(in) : std::nullopt, product});
  });
}

Int128 ElementTerms::sum(Direction direction) {
  whg1::Exact sum;
  for (const SumSite::Term& term : summed(direction)) sum = sum + term.product;
  return sum.value();
}

Observation ElementTerms::observed(Direction direction, WrongIn clipping) {
  const Int128 value = sum(direction);
  const std::span<SumSite::Term> terms = summed(direction);
  SumSite site{out_, terms.size(),
               std::vector<SumSite::Term>(std::min(terms.size(), SumSite::most_listed)),
               (total_ - value).value(), clipping};
  const auto rank = [](const SumSite::Term& term) {
    const Element at = term.input.value_or(Element());
    return std::tuple(-magnitude_of(term), at.channel, at.y, at.x);
  };
  std::ranges::partial_sort_copy(terms, site.listed, {}, rank, rank);
  return {.value = value, .site = std::make_shared<const SumSite>(std::move(site))};
}

std::span<SumSite::Term> ElementTerms::summed(Direction direction) {
  if (measure_.count == Measure::finished_sum) return terms_;
  const auto others = std::ranges::partition(terms_, [&](const SumSite::Term& term) {
    return (term.product > 0) == (direction == Direction::up);
  });
  return greatest_of(std::span(terms_.begin(), others.begin()), measure_.count, magnitude_of);
}

}  // namespace wai::bounds
