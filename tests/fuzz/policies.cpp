// A policy from a stranger's pull request.
#include "certifier/check/base.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace wai::fuzz {

void fuzz_policy(std::string_view input) {
  const certifier::Path folder = "/repository";
  const certifier::Policy policy = read_policy(member_of(input), folder);
  const certifier::Path model = folder / "models/a/set.json";
  const certifier::Successors files{{model, model}};
  require(loosenings(policy, policy, files).empty(), "a policy asks no less than itself");
  require(loosenings(policy, {.folder = folder}, files).empty() == policy.entries.empty(),
          "no policy asks less than one with entries");
}

}  // namespace wai::fuzz
