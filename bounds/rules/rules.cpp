#include "bounds/rules/rules.hpp"

namespace wai::bounds {

Interval apply_rule(const whg1::Operator& op, NodePass& pass) {
  return std::visit([&](const auto& own) { return bound(own, pass); }, op);
}

}  // namespace wai::bounds
