// Slips of the harness that runs a kit, where the board's arithmetic is right.
#include <fmt/format.h>

#include "certifier/kit/causes.hpp"

namespace wai::kit {
namespace {

using certifier::Array;
using report::Finding;

enum class Channels : std::uint8_t { first, last };

// The elements with the channels at the other end. Axes before the last three are a batch.
std::vector<std::int64_t> with_channels_moved(const Array& array, Channels now) {
  const std::size_t axes = array.shape.size();
  if (axes < 3) return array.data;
  const auto side = [&](std::size_t from_end) {
    return static_cast<std::size_t>(array.shape[axes - from_end]);
  };
  const std::size_t all = side(1) * side(2) * side(3);
  const std::size_t columns = now == Channels::last ? side(1) : side(1) * side(2);
  std::vector<std::int64_t> moved(array.data.size());
  for (std::size_t i = 0; i < moved.size(); ++i)
    moved[i / all * all + i % columns * (all / columns) + i % all / columns] = array.data[i];
  return moved;
}

bool every_result(const Results& results, const std::function<bool(const Result&)>& holds) {
  return std::ranges::all_of(results.sequences, [&](const TestedSequence& sequence) {
    return std::ranges::all_of(sequence.vectors, [&](const TestedVector& vector) {
      return std::ranges::all_of(vector.results, holds);
    });
  });
}

Finding slip(std::string key, std::string actual, std::string message) {
  return {.rule = rules::cause,
          .outcome = report::Outcome::fails,
          .message = std::move(message),
          .remedy = "The board's arithmetic may be right: mend the harness, and run the kit again",
          .key = std::move(key),
          .actual = std::move(actual)};
}

class SlipFinder {
 public:
  SlipFinder(const Results& results, const Simulator& simulator)
      : results_(results),
        simulator_(simulator),
        own_(simulator.role().imported && !simulator.role().imported->is_onnx ? Channels::last
                                                                              : Channels::first) {}

  // The harness may treat the outputs, the dumped layers or both in that way.
  bool results_are(const std::function<std::vector<std::int64_t>(const Result&)>& slipped) const {
    return std::ranges::all_of(std::array{false, true}, [&](bool of_dumps) {
      const auto all_are = [&](const auto& values_of) {
        return every_result(results_, [&](const Result& one) {
          return one.tensor.has_value() != of_dumps || one.given.could_hold(values_of(one));
        });
      };
      return all_are(slipped) || all_are([](const Result& one) { return one.right.data; });
    });
  }

  bool have_channels_moved() const {
    return results_are([&](const Result& one) {
      return with_channels_moved(one.right, one.tensor ? Channels::first : own_);
    });
  }

  std::optional<std::int64_t> common_offset() const {
    Int128 offset = 0;
    every_result(results_, [&](const Result& one) {
      if (!one.differs()) return true;
      offset = Int128{one.given.data.front()} - one.right.data.front();
      // A .bin file keeps only the low bytes, so the constant that is nearest to 0 is meant.
      if (const auto& type = one.given.bare_type) {
        const Int128 count = Int128{1} << (8 * type->bytes);
        if (2 * offset > count) offset -= count;
        if (2 * offset < -count) offset += count;
      }
      return false;
    });
    const auto raised = [&](const Result& one) {
      std::vector<std::int64_t> values = one.right.data;
      for (std::int64_t& value : values) value = static_cast<std::int64_t>(value + offset);
      return values;
    };
    return any_int64.holds(offset) && results_are(raised)
               ? std::optional(static_cast<std::int64_t>(offset))
               : std::nullopt;
  }

  // The board took the inputs' elements to be in the other order, and may give its outputs so too.
  // Gives whether it does, or nothing if neither explains the results.
  std::optional<bool> inputs_have_channels_moved() const {
    std::set<bool> ways{false, true};
    for (const TestedSequence& sequence : results_.sequences) {
      Sequence misread;
      for (const whg1::Request& request : sequence.decodes) misread.push_back(as_misread(request));
      Recording recording;
      try {
        recording = simulator_.record(misread, Simulator::Sums::left_out);
      } catch (const Refusal&) {
        return std::nullopt;
      }
      for (std::size_t d = 0; d < recording.size(); ++d) {
        for (const Result& one : sequence.vectors[d].results) {
          const Array made = one.tensor ? certifier::array_of(recording[d].tensors[*one.tensor])
                                        : recording[d].outputs[one.output];
          if (!one.given.could_hold(made.data)) ways.erase(false);
          if (!one.given.could_hold(with_channels_moved(made, one.tensor ? Channels::first : own_)))
            ways.erase(true);
        }
      }
      if (ways.empty()) return std::nullopt;
    }
    return *ways.begin();
  }

  std::string other_order() const {
    return own_ == Channels::first ? "channels last" : "channels first";
  }

 private:
  whg1::Request as_misread(const whg1::Request& request) const {
    certifier::Decode decode = simulator_.runner().decode_of(request);
    for (Array& input : decode.inputs) {
      if (input.shape.size() < 3) continue;
      Array other = input;
      std::rotate(other.shape.end() - 3, other.shape.end() - (own_ == Channels::first ? 2 : 1),
                  other.shape.end());
      input.data =
          with_channels_moved(other, own_ == Channels::first ? Channels::last : Channels::first);
    }
    return simulator_.runner().request_for(decode);
  }

  const Results& results_;
  const Simulator& simulator_;

  Channels own_;  // of the model's inputs and outputs
};

}  // namespace

std::vector<Finding> slips_in(const Results& results, const Simulator& simulator) {
  const SlipFinder finder(results, simulator);
  const std::string order = finder.other_order();
  if (finder.have_channels_moved()) {
    const bool is_of_outputs =
        !every_result(results, [](const Result& one) { return one.tensor || !one.differs(); });
    const std::string given = is_of_outputs ? order : "channels last";
    return {slip("layout", given, "the values are right, but they are saved with their " + given)};
  }
  if (const auto offset = finder.common_offset()) {
    return {slip(
        "offset", std::to_string(*offset),
        fmt::format(
            "the values are all off by the constant {}, as when a zero point is added or left out",
            *offset))};
  }
  if (const auto outputs_too = finder.inputs_have_channels_moved()) {
    return {slip("layout", order,
                 fmt::format("the board read the inputs as if they had their {}{}", order,
                             *outputs_too ? ", and saved its results so too" : ""))};
  }
  return {};
}

}  // namespace wai::kit
