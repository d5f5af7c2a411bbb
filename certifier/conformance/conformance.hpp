// Vector files and conformance folders, judged by this implementation.
#pragma once

#include "certifier/files/read.hpp"
#include "report/report.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::certifier::conformance {

struct Options {
  bool skip_stage = false;
  std::optional<Path> root{};  // that an index's paths start from
  whg1::Cost limit = whg1::default_cost_limit;
};

// Whatever cannot be read becomes a finding, and the rest is still judged.
report::Report judge(std::span<const std::string> paths, const Options& options, ModelFiles& files);

}  // namespace wai::certifier::conformance
