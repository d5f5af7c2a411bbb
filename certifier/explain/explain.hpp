// Where a model's bits go. Nothing here touches a file.
#pragma once

#include "certifier/audit/analysis.hpp"
#include "certifier/model.hpp"

namespace wai::explain {

struct NodeChoice {
  std::optional<std::string> role;
  NodeId node;
};

// "[ROLE:]N". Throws a Refusal.
NodeChoice parse_node_choice(std::string_view text);

// Each throws a Refusal. With `tight`, it also proves tighter intervals and searches for inputs.
report::Report explain_model(const certifier::Model& model, const std::optional<NodeChoice>& choice,
                             const std::optional<audit::Settings>& tight);
report::Report explain_certificate(const certifier::NamedFile& file,
                                   const std::optional<NodeChoice>& choice);

}  // namespace wai::explain
