// Which model of today a certificate that has gone belonged to.
#pragma once

#include "certifier/check/find/find.hpp"

namespace wai::certifier {

// A certificate at the base revision, or a model or lone certificate of today.
struct Side {
  Path place;  // of the certificate
  std::optional<report::Certificate> certificate{};
  std::string fault{};  // why there is none
  const Pair* pair = nullptr;
  bool model_stayed = false;  // its file was at the base revision too
  Side* counterpart = nullptr;

  void join(Side& other) {
    counterpart = &other;
    other.counterpart = this;
  }
};

// Joins those that it can, by the strongest sign first. Where signs tie, it takes the reading that
// has a loss in it: a wrong guess then asks for a sign-off, and does not let a loss through.
void follow_moves(std::span<Side* const> gone, std::span<Side* const> unmatched);

}  // namespace wai::certifier
