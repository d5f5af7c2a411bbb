// kit/ tests a real board, and touches no file. `vectors` starts at vectors.cpp: choice.hpp picks
// inputs for the faults in goals.hpp, which inputs.hpp proposes where risks.hpp points and
// trials.hpp tries, and files.hpp writes them. `verify` starts at verify.cpp, which compares
// results.hpp, and causes.hpp looks for the reason. Both simulate a fault.hpp with simulator.hpp,
// which rests on faulty_node.hpp and sum_update.hpp.
#pragma once

#include "certifier/kit/choice.hpp"
#include "certifier/model/model.hpp"
#include "report/report.hpp"

namespace wai::kit {

namespace rules {
using report::Rule;
constexpr Rule equal{"equal", "the board's results equal the model's"};
constexpr Rule differs{"differs", "a value of the board's differs from the model's"};
constexpr Rule missing{"missing", "a result of the board's is missing"};
constexpr Rule cause{"cause", "a fault reproduces every value of the board's"};
constexpr Rule first_difference{"first-difference", "the first node whose result differs"};
}  // namespace rules

constexpr std::string_view manifest_name = "manifest.json";

// Each throws a Refusal that names the file.

struct KitOptions {
  std::string folder;
  std::string model_words;  // as a command line has it
  std::optional<std::string> role{};
  bool has_layers = false;
  Wishes wishes{};
};

struct Kit {
  report::Report report;
  std::vector<std::pair<std::string, certifier::SharedBlob>> files;  // by their paths in the folder
};

Kit make_kit(const certifier::Model& model, const KitOptions& options);

struct Folder {
  std::string name;
  // By a path in it. Nothing if there is no such file.
  std::function<std::optional<certifier::File>(const std::string&)> find;
};

report::Report verify(const certifier::Model& model, const Folder& kit, const Folder& results,
                      const bounds::Effort& effort);

}  // namespace wai::kit
