// Puts each fault into one node at a time, and prints how many of them a kit exposes, beside how
// many the same number of random inputs expose. docs/board.md has the table.
#include <fmt/format.h>

#include <chrono>

#include "certifier/disk/open.hpp"
#include "certifier/kit/inputs.hpp"
#include "certifier/kit/kit.hpp"
#include "certifier/system/platform.hpp"

namespace wai::kit {
namespace {

// Found afresh, so that the kit's own claims count for nothing.
std::vector<char> exposed_by(const std::vector<Sequence>& sequences,
                             const std::vector<Fault>& faults, const Simulator& simulator) {
  std::vector<char> exposed(faults.size());
  for (const Sequence& sequence : sequences) {
    const Recording right = simulator.record(sequence);
    certifier::for_each_in_parallel(faults.size(), [&](std::size_t i) {
      if (exposed[i] == 0) exposed[i] = simulator.effect_of(faults[i], right).is_exposed ? 1 : 0;
    });
  }
  return exposed;
}

struct Counts {
  int faults = 0;
  int by_kit = 0;
  int by_random = 0;

  void print(std::string_view title, std::string_view more) const {
    fmt::print("| {} | {} | {} ({:.0f}%) | {} ({:.0f}%) | {:.2f} |{}\n", title, faults, by_kit,
               100.0 * by_kit / faults, by_random, 100.0 * by_random / faults,
               by_random == faults ? 0 : 1.0 * (faults - by_kit) / (faults - by_random), more);
  }
};

void measure(const certifier::Path& path, std::map<std::string_view, Counts>& by_key) {
  certifier::Files files;
  const certifier::Model model(open_set(read_named_file(path, files), {}, {}, files).set);
  const Simulator simulator(model.roles.front());
  Wishes wishes;
  wishes.settings.effort.for_each = certifier::for_each_in_parallel;
  const auto start = std::chrono::steady_clock::now();
  const Choice choice =
      choose_vectors(simulator, *unexpanded(certify(model).roles.front().graph), wishes);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;

  std::vector<Fault> faults;
  for (const JudgedFault& one : choice.faults) {
    if (one.status != JudgedFault::Status::harmless) faults.push_back(one.fault);
  }
  std::vector<Sequence> chosen;
  std::vector<Sequence> random;
  bounds::RandomSource source(1);
  const bounds::Geometry geometry = choose_geometry(simulator.graph(), {});
  for (const ChosenSequence& one : choice.sequences) {
    chosen.push_back(one.decodes);
    random.push_back({request_of(simulator.graph(), geometry, bounds::Pattern::uniform, source)});
  }
  const std::vector<char> by_kit = exposed_by(chosen, faults, simulator);
  const std::vector<char> by_random = exposed_by(random, faults, simulator);
  Counts all;
  for (std::size_t i = 0; i < faults.size(); ++i) {
    for (Counts* counts : {&all, &by_key[faults[i].key()]})
      *counts = {counts->faults + 1, counts->by_kit + by_kit[i], counts->by_random + by_random[i]};
  }
  all.print(fmt::format("`{}`", path.filename().string()),
            fmt::format(" {:.0f} |", seconds.count()));
}

}  // namespace
}  // namespace wai::kit

int main(int count, char** words) try {
  std::map<std::string_view, wai::kit::Counts> by_key;
  fmt::print(
      "| Model | Faults | The kit exposes | Random inputs expose | Ratio of misses | Seconds "
      "|\n|---|---|---|---|---|---|\n");
  for (const char* path : std::span(words + 1, words + count)) wai::kit::measure(path, by_key);
  fmt::print(
      "\n| Fault | Faults | The kit exposes | Random inputs expose | Ratio of misses "
      "|\n|---|---|---|---|---|\n");
  for (const auto& [key, counts] : by_key) counts.print(fmt::format("`{}`", key), "");
} catch (const wai::Refusal& refusal) {
  fmt::print(stderr, "error: {}\n", refusal.message());
  return 2;
}
