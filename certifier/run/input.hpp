// What `run --input` reads.
#pragma once

#include "certifier/files/read.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::certifier {

struct RunInput {
  std::string name;  // for messages
  std::vector<whg1::Request> decodes{};
  std::optional<std::string> role{};  // that a witness names
};

// One JSON file with a decode or a list of them, or else one .npy file for each data input, which
// go with `scalars`. Throws a Refusal that names the file.
RunInput read_run_input(std::span<const std::string> paths, const whg1::ScalarValues& scalars,
                        ModelFiles& files);

}  // namespace wai::certifier
