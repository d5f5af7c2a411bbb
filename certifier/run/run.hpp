// run/ evaluates a graph on a user's inputs; start here. request.hpp and npy.hpp have the two forms
// that tensors come in, and trace.hpp notes what each intermediate reached.
#pragma once

#include "bounds/profile.hpp"
#include "certifier/run/trace.hpp"
#include "certifier/set/set.hpp"

namespace wai::certifier {

// Load step 8, which a graph must pass to be run. Gives the profiles that it meets, the stricter
// first. Throws a Refusal if the pass refuses it or it does not meet acc64.
std::vector<bounds::Profile> require_runnable(const whg1::LoadedGraph& loaded);

struct RunInput {
  std::string name;  // for messages
  std::vector<whg1::Request> decodes{};
  std::optional<std::string> role{};  // that a witness names
};

// Each of these throws a Refusal that names the file.

// One JSON file with a decode or a list of them, or else one .npy file for each data input, which
// go with `scalars`.
RunInput read_run_input(std::span<const File> files, const whg1::ScalarValues& scalars);

// The role that is asked for, or that the input names, or the only one.
const Role& chosen_role(const std::vector<Role>& roles, const std::optional<std::string>& asked,
                        const RunInput& input, const std::string& model);

whg1::LoadedGraph load_to_run(const Role& role);

struct Decoded {
  std::vector<whg1::Tensor> outputs{};
  std::optional<Refusal> refusal{};  // by the standard, so it has a code
};

// A refusal of the standard's is a result. One of this program's limits is thrown.
Decoded decode(whg1::Decoder& decoder, const RunInput& input, std::size_t index, Trace* trace);

}  // namespace wai::certifier
