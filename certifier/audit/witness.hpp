// Witnesses as files that `run --input` reads.
#pragma once

#include "certifier/audit/judgement.hpp"

namespace wai::audit {

// One text, unless the graph has a state: then each run of decodes needs a fresh one.
std::vector<std::string> witness_texts(std::string_view graph, NodeId node,
                                       std::span<const Shown> shown);

// A file name with nothing in it that a shell or a file system would read as more.
std::string witness_name(std::string_view graph, NodeId node, std::string_view rule,
                         std::size_t ordinal);

}  // namespace wai::audit
