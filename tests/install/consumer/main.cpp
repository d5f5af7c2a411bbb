// A program outside the project. Usage: consumer INT_SYNTH_JSON CERTIFICATE
#include <wai/certify.hpp>

#include <fstream>
#include <iostream>
#include <iterator>

namespace {

std::string read(const char* path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

bool refuses_what_is_no_graph() try {
  wai::certify_graph("no graph");
  return false;
} catch (const wai::RefusedModel& refusal) {
  return refusal.code() == "model_mismatch";
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string weights = read(argv[1]);
  const wai::ParameterSet set{.capability = "wai.neural.int_synth",
                              .lowering = "int_synth/1",
                              .members = {{"int_synth.json", weights}}};
  std::cout << wai::certify(set).certificate;
  const bool holds = wai::check(read(argv[2]), set).outcome == wai::CheckResult::Outcome::holds;
  return holds && refuses_what_is_no_graph() ? 0 : 1;
}
