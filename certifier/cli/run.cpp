#include <fmt/core.h>

#include "certifier/cli/common.hpp"
#include "certifier/cli/cost_limit.hpp"
#include "certifier/files/write.hpp"
#include "certifier/lower/lower.hpp"
#include "certifier/model.hpp"
#include "certifier/run/input.hpp"
#include "certifier/run/npy.hpp"
#include "certifier/run/request.hpp"
#include "certifier/run/runnable.hpp"
#include "certifier/run/trace.hpp"
#include "certifier/spelling.hpp"

namespace wai::cli {
namespace {

using certifier::Role;
using certifier::RunInput;
using report::Outcome;

const Option input_option{.name = "--input",
                          .short_name = "-i",
                          .value = "FILE",
                          .help =
                              "A JSON decode, a list of them or a witness; or a .npy file, "
                              "once for each data input",
                          .repeatable = true};
const Option scalar_option{.name = "--scalar",
                           .value = "N",
                           .help = "With .npy inputs: the value of the next scalar",
                           .repeatable = true};
const Option role_option{"--role", "", "ROLE", "Which graph to run, of a set that has several"};
const Option trace_option{"--trace", "", "",
                          "Add the interval that each intermediate and result really took"};
const Option npy_option{"--npy-dir", "", "DIR",
                        "Also write each output, as DIR/decode-<D>-output-<K>.npy"};
const Option result_option{"--output", "-o", "FILE",
                           "Write to FILE, whole or not at all; a name that ends in .npy gets the "
                           "one output tensor"};

RunInput read_input(const Arguments& arguments, certifier::ModelFiles& files) {
  whg1::ScalarValues scalars;
  for (const std::string& text : arguments.values(scalar_option)) {
    scalars.add(integer_value<std::int64_t>(scalar_option, text));
  }
  return read_run_input(arguments.values(input_option), scalars, files);
}

void check_usage(const Arguments& arguments) {
  std::vector<std::string> named = arguments.values(input_option);
  if (named.empty()) throw Refusal("run needs --input FILE, with the tensors as JSON or .npy");
  named.push_back(arguments.operands.front());
  if (std::ranges::count(named, "-") > 1) throw Refusal("only one file can be standard input");
}

const Role& chosen_role(const std::vector<Role>& roles, const std::optional<std::string>& asked,
                        const RunInput& input, const std::string& model) {
  if (asked && input.role && asked != input.role) {
    throw Refusal(fmt::format(R"(it is for the graph "{}", but --role names "{}")",
                              report::shortened(*input.role), *asked))
        .in_file(input.name);
  }
  const std::optional<std::string>& wanted = asked ? asked : input.role;
  std::vector<std::string_view> names;
  for (const Role& role : roles) {
    if (wanted ? role.name == *wanted : roles.size() == 1) return role;
    names.push_back(role.name);
  }
  throw Refusal(wanted ? fmt::format("it has no graph \"{}\"; its roles are: {}",
                                     report::shortened(*wanted), certifier::listed(names))
                       : fmt::format("it has several graphs; choose with --role one of: {}",
                                     certifier::listed(names)))
      .in_file(model);
}

// What one decode gave.
struct Decoded {
  std::vector<whg1::Tensor> outputs{};
  std::optional<Code> refusal{};
};

// Sends each decode's result where the options ask.
class Results {
 public:
  Results(const Arguments& arguments, const certifier::ModelFiles& files)
      : arguments_(arguments),
        files_(files),
        file_(arguments.value(result_option).value_or("-")),
        file_is_npy_(certifier::lower_case(file_).ends_with(".npy")) {}

  void expect(std::size_t decodes, std::size_t outputs) const {
    if (!file_is_npy_ || (decodes == 1 && outputs == 1)) return;
    throw Refusal(fmt::format("it can hold one tensor, and this run has {} of {}; use --npy-dir",
                              report::counted(decodes, "decode"),
                              report::counted(outputs, "output")))
        .in_file(file_);
  }

  void add(std::size_t index, const Decoded& decoded, const certifier::Trace* trace) {
    if (const auto folder = arguments_.value(npy_option)) {
      for (std::size_t k = 0; k < decoded.outputs.size(); ++k) {
        write_inside(*folder, fmt::format("decode-{}-output-{}.npy", index, k),
                     certifier::write_npy(decoded.outputs[k]), files_);
      }
    }
    if (file_is_npy_ && !decoded.refusal) {
      write_file(file_, certifier::write_npy(decoded.outputs.front()), files_);
      if (trace == nullptr) return;
    }
    if (holds_back()) count_held(decoded);
    append_line(decoded, trace);
    if (!holds_back()) certifier::write_standard_output(std::exchange(lines_, {}));
  }

  void finish() const {
    if (holds_back()) write_output(arguments_, lines_, files_);
  }

 private:
  // A file is written whole, so its lines wait in memory.
  bool holds_back() const { return file_ != "-" && !file_is_npy_; }

  void count_held(const Decoded& decoded) {
    for (const whg1::Tensor& output : decoded.outputs) held_elements_ += output.data.size();
    if (const UInt128 limit = cost_limit(arguments_).output_elements; held_elements_ > limit) {
      throw Refusal(fmt::format("it would hold more than {} output elements; raise --max-output, "
                                "or redirect standard output",
                                limit))
          .in_file(file_);
    }
  }

  void append_line(const Decoded& decoded, const certifier::Trace* trace) {
    report::JsonWriter json(lines_);
    json.begin_object();
    if (trace != nullptr) trace->write(json.key("nodes"));
    if (decoded.refusal) {
      json.key("refuse").string(name_of(*decoded.refusal));
    } else if (!file_is_npy_) {
      certifier::write_tensors(json.key("outputs"), decoded.outputs);
    }
    json.end_object();
    lines_ += '\n';
  }

  const Arguments& arguments_;
  const certifier::ModelFiles& files_;
  std::string file_;
  bool file_is_npy_;
  std::string lines_;
  UInt128 held_elements_ = 0;
};

// A refusal of the standard's is a result. One of this program's limits is an error.
Decoded decode(whg1::Decoder& decoder, const RunInput& input, std::size_t index,
               certifier::Trace* trace) try {
  const whg1::Request& request = input.decodes[index];
  return {trace != nullptr ? decoder.decode(request, *trace) : decoder.decode(request)};
} catch (const Refusal& refusal) {
  const Refusal placed = refusal.within(fmt::format("decode {}", index));
  if (!refusal.code()) throw placed.in_file(input.name);
  print_message("refused: " + placed.in_file(input.name).message());
  return {.refusal = refusal.code()};
}

Outcome run_model(const Arguments& arguments) {
  check_usage(arguments);
  const whg1::Cost limit = cost_limit(arguments);
  certifier::ModelFiles files;
  const certifier::Model model = open_model(read_named_file(arguments.operands.front(), files),
                                            arguments.value(capability_option), files);
  const std::vector<Role> roles = lower(model.set);
  const RunInput input = read_input(arguments, files);
  const Role& role = chosen_role(roles, arguments.value(role_option), input, model.set.file);
  const whg1::LoadedGraph loaded = role.load();
  try {
    certifier::admit(loaded);
  } catch (const Refusal& refusal) {
    throw role.blame(refusal);
  }

  Results results(arguments, files);
  results.expect(input.decodes.size(), loaded.graph.outputs.size());
  whg1::Decoder decoder(loaded.graph, limit);
  Outcome outcome = Outcome::holds;
  for (std::size_t i = 0; i < input.decodes.size(); ++i) {
    certifier::Trace trace(loaded.graph);
    certifier::Trace* wanted_trace = arguments.has(trace_option) ? &trace : nullptr;
    const Decoded decoded = decode(decoder, input, i, wanted_trace);
    if (decoded.refusal) outcome = Outcome::fails;
    results.add(i, decoded, wanted_trace);
  }
  results.finish();
  return outcome;
}

}  // namespace

Command run_command() {
  return {"run",
          "Run a graph exactly, on inputs in JSON or .npy",
          {"MODEL", model_help},
          {input_option, scalar_option, role_option, trace_option, result_option, npy_option,
           capability_option, max_operations_option, max_memory_option, max_output_option},
          {{"wai-certify run decoder.whg1 --input latent.npy -o image.npy", "Run a NumPy array"},
           {"wai-certify run set.json --input witness.json --trace",
            "Replay a witness, and see what each intermediate reached"}},
          run_model};
}

}  // namespace wai::cli
