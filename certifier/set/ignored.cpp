#include "certifier/set/ignored.hpp"

#include <fmt/format.h>

#include "report/printable.hpp"
#include "report/spelling.hpp"

namespace wai::certifier {
namespace {

// Each is compared with every known word, so a file of nothing but keys must not ask for that.
constexpr std::size_t most_keys = 1000;

constexpr auto gate_settings = std::to_array<std::string_view>(
    {"target", "targets", "headroom", "leave_out", "input_range", "exclude", "require", "required",
     "requirement", "profile", "acc32", "acc64", "accumulator", "acc_bits"});
constexpr auto layer_settings = std::to_array<std::string_view>(
    {"dilation",    "groups",     "multiplier",  "mult",    "scale",          "zero_point",
     "rounding",    "round",      "activation",  "act",     "relu",           "relu6",
     "leaky",       "leaky_relu", "clamp",       "clip",    "saturate",       "shift",
     "right_shift", "kernel",     "kernel_size", "padding", "output_padding", "output_pad",
     "transposed",  "bits"});

}  // namespace

void IgnoredMembers::look_at(const json::Value& object) {
  for (const json::Value member : object.members()) {
    if (std::ranges::count(known_, member.key(), &Known::key) != 0) continue;
    if (const auto seen = ignored_.find(member.key()); seen != ignored_.end()) {
      ++seen->second.repeats;
    } else if (ignored_.size() < most_keys) {
      ignored_.emplace(member.key(), Ignored{note_on(object, member)});
    }
  }
}

std::string IgnoredMembers::note_on(const json::Value& object, const json::Value& member) const {
  const auto meant = std::ranges::find_if(known_, [&](const Known& one) {
    return report::near_miss(member.key(), {&one.key, 1}).has_value();
  });
  std::string instead = "The model was certified without it";
  if (meant != known_.end() && object.find(meant->key)) {
    instead = fmt::format("It was certified with \"{}\" alone", meant->key);
  } else if (meant != known_.end()) {
    instead = fmt::format("Did you mean \"{}\"? It was certified {}", meant->key, meant->if_absent);
  } else if (report::near_miss(member.key(), gate_settings)) {
    instead += "; what a gate requires belongs in wai-certify.json";
  } else if (!report::near_miss(member.key(), layer_settings)) {
    return "";
  }
  return fmt::format("{} is ignored, and the standard's decoder ignores it as well. {}.",
                     report::shortened(member.pointer(), 80), instead);
}

std::vector<std::string> IgnoredMembers::notes() const {
  std::vector<std::string> notes;
  for (const auto& [key, one] : ignored_) {
    if (one.note.empty()) continue;
    notes.push_back(one.note + (one.repeats == 0
                                    ? ""
                                    : fmt::format(" The same goes for {}.",
                                                  report::counted(one.repeats, "more place"))));
  }
  return notes;
}

}  // namespace wai::certifier
