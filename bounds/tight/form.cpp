#include "bounds/tight/form.hpp"

namespace wai::bounds {
namespace {

constexpr Int128 most_entries = Int128{1} << 22U;
// Keeps a position times a 32-bit stride within 64 bits.
constexpr std::int64_t most_position = std::int64_t{1} << 28U;

Span widest(Span a, Span b) { return {std::min(a.first, b.first), std::max(a.last, b.last)}; }

}  // namespace

Form::Form(std::uint32_t channels, Window window)
    : channels_(channels), window_(window.empty() ? Window{} : window) {
  for (const Span span : {window_.rows, window_.columns}) {
    if (span.first < -most_position || span.last > most_position) throw FormTooLarge();
  }
  const Int128 entries = Int128{channels} * window_.rows.length() * window_.columns.length();
  if (entries > most_entries) throw FormTooLarge();
  coefficients_.resize(static_cast<std::size_t>(entries));
}

void Form::add(const Form& other) {
  Window both = window_.empty() ? other.window_ : window_;
  if (!other.window_.empty())
    both = {widest(both.rows, other.window_.rows), widest(both.columns, other.window_.columns)};
  Form sum(channels_, both);
  for (const Form* part : {static_cast<const Form*>(this), &other}) {
    part->for_each([&](const Element& element, std::int64_t coefficient) {
      sum.add(sum.index_of(element), coefficient);
    });
  }
  // Both hold of the one tensor, so each side takes whichever says more.
  sum.sure = sure ? sure : other.sure;
  if (sure && other.sure)
    sum.sure = {widest(sure->rows, other.sure->rows), widest(sure->columns, other.sure->columns)};
  sum.repeat = repeat;
  *this = std::move(sum);
}

}  // namespace wai::bounds
