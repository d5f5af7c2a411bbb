// What a certificate's node of each operator holds.
#pragma once

#include "whg1/graph.hpp"

namespace wai::certifier {

// The intermediates that the operator's rule records (§8.3).
std::vector<whg1::Key> keys_of(const whg1::Operator& op);

// The parameter conditions (§7.2) that it can break, in key order.
std::vector<std::string_view> parameter_keys_of(const whg1::Operator& op);

}  // namespace wai::certifier
