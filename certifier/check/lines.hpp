#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace wai::certifier {

// The line, from 1, of any offset in a text.
class Lines {
 public:
  explicit Lines(std::string_view text) {
    for (std::size_t at = text.find('\n'); at != text.npos; at = text.find('\n', at + 1)) {
      ends_.push_back(at);
    }
  }

  std::size_t at(std::size_t offset) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(ends_, offset) - ends_.begin()) + 1;
  }

 private:
  std::vector<std::size_t> ends_;
};

}  // namespace wai::certifier
