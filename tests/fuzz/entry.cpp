// libFuzzer's entry points. The variable WAI_FUZZ_TARGET picks the target.
#include <fmt/format.h>

#include <cstdlib>
#include <random>

#include "tests/fuzz/fuzz.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace wai::fuzz {
namespace {

enum class Numbers : std::uint8_t { binary, decimal };

struct Target {
  std::string_view name;
  void (*run)(std::string_view);
  Numbers numbers;
  std::size_t longest_reason = 600;
};

constexpr auto targets = std::to_array<Target>({
    {"whg1", fuzz_whg1, Numbers::binary},
    {"int_synth", fuzz_int_synth, Numbers::decimal},
    {"whm1", fuzz_whm1, Numbers::binary},
    {"wam1", fuzz_wam1, Numbers::binary},
    {"wmb1", fuzz_wmb1, Numbers::binary},
    {"world", fuzz_world, Numbers::binary},
    {"jpegai", fuzz_jpegai, Numbers::decimal},
    {"tflite", fuzz_foreign, Numbers::binary, 3000},  // may list every type of operator
    {"onnx", fuzz_foreign, Numbers::binary, 3000},
    {"set", fuzz_set, Numbers::decimal},
    {"json", fuzz_json, Numbers::decimal},
    {"certificate", fuzz_certificate, Numbers::decimal},
    {"target", fuzz_target, Numbers::decimal},
    {"policy", fuzz_policy, Numbers::decimal},
    {"kit", fuzz_kit, Numbers::decimal},
    {"vectors", fuzz_vectors, Numbers::decimal},
    {"tensors", fuzz_tensors, Numbers::decimal},
    {"rans64", fuzz_rans64, Numbers::binary},
    {"mans", fuzz_mans, Numbers::binary},
});

const Target& chosen_target() {
  static const Target& chosen = []() -> const Target& {
    const char* name = std::getenv("WAI_FUZZ_TARGET");
    for (const Target& target : targets) {
      if (name != nullptr && target.name == name) return target;
    }
    for (const Target& target : targets) fmt::print("{}\n", target.name);
    std::exit(name == nullptr ? 0 : 2);
  }();
  return chosen;
}

// ±2^k, or one beside it, with k at the edge of a machine type or of a shift.
Int128 edge_value(std::minstd_rand& random) {
  constexpr auto exponents = std::to_array({0, 1, 2, 5, 6, 7, 8, 15, 16, 26, 31, 32, 62, 63, 64});
  const Int128 power = Int128{1} << exponents.at(random() % exponents.size());
  return (random() % 4 == 0 ? -power : power) + static_cast<int>(random() % 3) - 1;
}

// Byte-wise mutations seldom reach an edge value while keeping the file's layout.
void put_edge_value(std::string& input, Numbers numbers, std::minstd_rand& random) {
  const Int128 value = edge_value(random);
  const std::size_t near = random() % input.size();
  if (numbers == Numbers::binary) {
    const std::size_t width = std::min(std::size_t{1} << (random() % 4), input.size() - near);
    for (std::size_t i = 0; i < width; ++i) input[near + i] = static_cast<char>(value >> (8 * i));
    return;
  }
  constexpr std::string_view digits = "-0123456789";
  const std::size_t inside = input.find_first_of(digits, near);
  if (inside == std::string::npos) return;
  const std::size_t begin = input.find_last_not_of(digits, inside) + 1;
  input.replace(begin, input.find_first_not_of(digits, inside) - begin, fmt::format("{}", value));
}

}  // namespace

void require(bool holds, std::string_view property) {
  if (holds) return;
  fmt::print(stderr, "broken property: {}\n", property);
  std::abort();
}

void never_refused(const std::function<void()>& steps) try {
  steps();
} catch (const Refusal& refusal) {
  require(false, "what was accepted is not refused later: " + refusal.message());
}

std::vector<std::string_view> files_of(std::string_view input) {
  std::vector<std::string_view> files;
  for (std::size_t end = 0; (end = input.find(file_separator)) != std::string_view::npos;) {
    files.push_back(input.substr(0, end));
    input.remove_prefix(end + file_separator.size());
  }
  files.push_back(input);
  return files;
}

certifier::File member_of(std::string_view bytes) {
  return {"input", certifier::Blob::copy_of(bytes_of(bytes))};
}

}  // namespace wai::fuzz

// NOLINTBEGIN(readability-identifier-naming): libFuzzer fixes these names.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  wai::fuzz::chosen_target();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const wai::fuzz::Target& target = wai::fuzz::chosen_target();
  try {
    target.run(wai::text_of({data, size}));
  } catch (const wai::Refusal& refusal) {
    wai::fuzz::require(!refusal.reason.empty(), "a refusal gives a reason");
    wai::fuzz::require(refusal.reason.size() < target.longest_reason, "a refusal quotes little");
  }
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  std::minstd_rand random(seed);
  if (size == 0 || random() % 3 != 0) return LLVMFuzzerMutate(data, size, most);
  std::string input(wai::text_of({data, size}));
  wai::fuzz::put_edge_value(input, wai::fuzz::chosen_target().numbers, random);
  return input.copy(reinterpret_cast<char*>(data), most);
}
// NOLINTEND(readability-identifier-naming)
