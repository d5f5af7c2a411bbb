// How a model's outputs differ from another model's, or from those in a file.
#pragma once

#include "certifier/run/npy.hpp"
#include "certifier/run/run.hpp"
#include "report/report.hpp"

namespace wai::certifier {

// Counts them into `figures`. The two are equally long.
void compare_values(std::span<const std::int64_t> right, std::span<const std::int64_t> given,
                    report::Samples& figures);

// A tensor that some other implementation has computed.
struct GivenArray {
  std::string file{};
  std::vector<std::int64_t> data{};
  std::optional<ElementType> bare_type{};  // of a .bin file

  // Whether these values would be saved as this file. A .bin file keeps only their low bytes.
  bool could_hold(const std::vector<std::int64_t>& values) const;
};

// A .npy file of any shape, or a .bin file of that type. Throws a Refusal that names the file,
// unless it has as many elements as `right`.
GivenArray read_given(const File& file, const Array& right, ElementType type);

struct Difference {
  std::int64_t right;  // of the first element that differs
  std::int64_t given;
  std::string words;
};

// It adds to `figures` in any case.
std::optional<Difference> difference_of(const Array& right, const GivenArray& given,
                                        report::Samples& figures);

struct NamedRoles {
  const std::string& name;
  const std::vector<Role>& roles;
};

struct SampleFiles {
  std::vector<File> files{};  // each is one run
  std::optional<std::string> role{};
  whg1::Cost limit = whg1::default_cost_limit;
};

struct ComparedOutputs {
  std::optional<report::Samples> samples;  // nothing if either may not be run
  std::vector<std::string> notes;          // the figures first
};

// Throws a Refusal for a file that the old model does not take.
ComparedOutputs compare_outputs(const NamedRoles& old, const NamedRoles& now,
                                const SampleFiles& given);

}  // namespace wai::certifier
