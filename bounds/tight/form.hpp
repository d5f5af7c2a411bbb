// A linear form over a window of one tensor. Positions are relative to the element being bounded,
// so some may lie beyond the tensor's borders.
#pragma once

#include <exception>

#include "bounds/tight/moves.hpp"
#include "bounds/tight/piecewise_linear.hpp"

namespace wai::bounds {

// A number or a window of the linear proof outgrew its type. The bound found so far still holds.
class FormTooLarge : public std::exception {};

// Positions first to last along one axis.
struct Span {
  std::int64_t first = 0;
  std::int64_t last = -1;

  std::int64_t length() const { return std::max<std::int64_t>(last - first + 1, 0); }
  bool holds(std::int64_t position) const { return first <= position && position <= last; }
  void include(std::int64_t position) {
    *this = length() == 0 ? Span{position, position}
                          : Span{std::min(first, position), std::max(last, position)};
  }
};

struct Window {
  Span rows;
  Span columns;

  bool holds(std::int64_t y, std::int64_t x) const { return rows.holds(y) && columns.holds(x); }
  bool empty() const { return rows.length() == 0 || columns.length() == 0; }
  void include(std::int64_t y, std::int64_t x) {
    rows.include(y);
    columns.include(x);
  }
};

// Positions that differ by whole periods are at one phase.
struct Period {
  std::int64_t rows = 1;
  std::int64_t columns = 1;

  std::int64_t phases() const { return rows * columns; }
  bool divides(const Period& other) const {
    return other.rows % rows == 0 && other.columns % columns == 0;
  }
  std::size_t phase_of(const Element& element) const {
    return static_cast<std::size_t>((element.y - floor_div(element.y, rows) * rows) * columns +
                                    element.x - floor_div(element.x, columns) * columns);
  }
};

class Form {
 public:
  // All coefficients start as 0. Throws FormTooLarge.
  Form(std::uint32_t channels, Window window);

  // What is known of the borders, whatever the input's size: on each axis, position `first` is not
  // before the tensor's start, and `last` is not past its end. Nothing if nothing is known.
  std::optional<Window> sure;
  // The form stands for itself moved by any number of these.
  Period repeat;

  bool is_sure(std::int64_t y, std::int64_t x) const { return sure && sure->holds(y, x); }
  const Window& window() const { return window_; }
  std::uint32_t channels() const { return channels_; }
  std::size_t size() const { return coefficients_.size(); }

  std::size_t index_of(const Element& element) const {
    const std::int64_t position = (element.y - window_.rows.first) * window_.columns.length() +
                                  element.x - window_.columns.first;
    return static_cast<std::size_t>(position) * channels_ + element.channel;
  }

  // Each throws FormTooLarge past most_coefficient.
  void add(std::size_t index, Int128 amount) {
    coefficients_.at(index) = narrowed(coefficients_.at(index) + amount);
  }
  void add(const Form& other);
  static std::int64_t narrowed(Int128 coefficient) {
    if (coefficient > most_coefficient || coefficient < -most_coefficient) throw FormTooLarge();
    return static_cast<std::int64_t>(coefficient);
  }

  // Calls visit(y, x, the coefficient of each channel) for each position.
  template <class Visit>
  void for_each_position(const Visit& visit) const {
    visit_positions(*this, visit);
  }
  // Calls visit(element, coefficient) for each coefficient that is not 0.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for_each_position([&](std::int64_t y, std::int64_t x, std::span<const std::int64_t> own) {
      for (std::uint32_t channel = 0; channel < channels_; ++channel) {
        if (own[channel] != 0) visit(Element{channel, y, x}, own[channel]);
      }
    });
  }
  // Replaces each coefficient that is not 0 by replace_at(y, x)(channel, coefficient).
  template <class ReplaceAt>
  void replace_each(const ReplaceAt& replace_at) {
    visit_positions(*this, [&](std::int64_t y, std::int64_t x, std::span<std::int64_t> own) {
      const auto replace = replace_at(y, x);
      for (std::uint32_t channel = 0; channel < channels_; ++channel) {
        if (own[channel] != 0) own[channel] = narrowed(replace(channel, own[channel]));
      }
    });
  }

 private:
  static void visit_positions(auto& form, const auto& visit) {
    std::span rest(form.coefficients_);
    for (std::int64_t y = form.window_.rows.first; y <= form.window_.rows.last; ++y) {
      for (std::int64_t x = form.window_.columns.first; x <= form.window_.columns.last; ++x) {
        visit(y, x, rest.first(form.channels_));
        rest = rest.subspan(form.channels_);
      }
    }
  }

  std::uint32_t channels_;
  Window window_;
  std::vector<std::int64_t> coefficients_;  // [row][column][channel]
};

inline void add_checked(Int128& sum, Int128 amount) {
  if (__builtin_add_overflow(sum, amount, &sum)) throw FormTooLarge();
}

}  // namespace wai::bounds
