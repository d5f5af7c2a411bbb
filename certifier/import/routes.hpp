// A way from one layout to another for a tensor that is too large to be moved in one step.
#pragma once

#include "certifier/import/layout.hpp"

namespace wai::importer {

// Takes the least significant digit off the rows or the columns and makes it that of the channels,
// or the reverse.
struct Transfer {
  Dim from;
  Dim to;
  std::int64_t size;
};

struct Route {
  std::vector<Transfer> transfers;
  std::int64_t cost = 0;
};

// The cheapest, by what `cost_of` says of each transfer from a tensor of that extent. Nothing if
// none is found that costs at most `most`.
std::optional<Route> route_between(
    const Layout& from, const Layout& to, std::int64_t most,
    const std::function<std::int64_t(Extent, const Transfer&)>& cost_of);

}  // namespace wai::importer
