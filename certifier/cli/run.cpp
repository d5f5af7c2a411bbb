#include "certifier/run/run.hpp"

#include <fmt/format.h>

#include "certifier/cli/options.hpp"
#include "certifier/model/model.hpp"
#include "certifier/run/npy.hpp"
#include "certifier/run/request.hpp"
#include "certifier/system/platform.hpp"
#include "report/printable.hpp"
#include "report/spelling.hpp"

namespace wai::cli {
namespace {

using certifier::Decoded;
using certifier::RunInput;
using report::Outcome;

const Option input_option{.name = "--input",

                          .value = "FILE",
                          .help =
                              "A JSON decode, a list of them or a witness; or a .npy file, "
                              "once for each data input",
                          .short_name = "-i",
                          .use = Option::Use::repeatable};
const Option scalar_option{.name = "--scalar",
                           .value = "N",
                           .help = "With .npy inputs: the value of the next scalar",
                           .use = Option::Use::repeatable};
const Option role_option{"--role", "ROLE", "Which graph to run, of a set that has several"};
const Option trace_option{"--trace", "",
                          "Add the interval that each intermediate and result really took"};
const Option expect_option{
    .name = "--expect",
    .value = "FILE",
    .help = "Compare the next output with this .npy or .bin file, and fail if they differ",
    .use = Option::Use::repeatable};
const Option npy_option{"--npy-dir", "DIR",
                        "Also write each output, as DIR/decode-<D>-output-<K>.npy"};
const Option result_option{"--output",
                           "FILE",
                           "Write to FILE, whole or not at all; a name that ends in .npy gets the "
                           "one output tensor",
                           "-",
                           {},
                           "-o"};

RunInput read_input(const Arguments& arguments, certifier::Shapes shapes, certifier::Files& files) {
  whg1::ScalarValues scalars;
  for (const std::string& text : arguments.values(scalar_option)) {
    scalars.add(number_in<std::int64_t>(scalar_option, text));
  }
  std::vector<certifier::File> inputs;
  for (const std::string& path : arguments.values(input_option))
    inputs.push_back(files.read_argument(path));
  return read_run_input(inputs, scalars, shapes);
}

void check_usage(const Arguments& arguments) {
  std::vector<std::string> named = arguments.values(input_option);
  if (named.empty()) throw Refusal("run needs --input FILE, with the tensors as JSON or .npy");
  named.push_back(arguments.operands.front());
  append(named, arguments.values(expect_option));
  allow_one_standard_input(named);
}

// Sends each decode's result where the options ask.
class Results {
 public:
  Results(const Arguments& arguments, certifier::Shapes shapes, certifier::Files& files)
      : arguments_(arguments),
        shapes_(shapes),
        files_(files),
        file_(arguments.value(result_option)),
        file_is_npy_(report::lower_case(file_).ends_with(".npy")) {}

  void expect(std::size_t decodes, std::size_t outputs) const {
    if (!file_is_npy_ || (decodes == 1 && outputs == 1)) return;
    throw Refusal(fmt::format("it can hold one tensor, and this run has {} of {}; use --npy-dir",
                              report::counted(decodes, "decode"),
                              report::counted(outputs, "output")))
        .in_file(file_);
  }

  void add(std::size_t index, const Decoded& decoded, const certifier::Trace* trace) {
    if (const auto folder = arguments_.given(npy_option)) {
      for (std::size_t k = 0; k < decoded.outputs.size(); ++k) {
        files_.write_inside(*folder, fmt::format("decode-{}-output-{}.npy", index, k),
                            certifier::content_of(certifier::write_npy(decoded.outputs[k])));
      }
    }
    if (file_is_npy_ && !decoded.refusal) {
      files_.write(file_, certifier::content_of(certifier::write_npy(decoded.outputs.front())));
      if (trace == nullptr) return;
    }
    if (holds_back()) count_held(decoded);
    append_line(decoded, trace);
    if (!holds_back()) files_.write("-", certifier::content_of(std::exchange(lines_, {})));
  }

  void finish() const {
    if (holds_back()) files_.write(file_, certifier::content_of(lines_));
  }

 private:
  // A file is written whole, so its lines wait in memory.
  bool holds_back() const { return file_ != "-" && !file_is_npy_; }

  void count_held(const Decoded& decoded) {
    for (const certifier::Array& output : decoded.outputs) held_elements_ += output.data.size();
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
      json.key("refuse").string(name_of(decoded.refusal->code.value()));
    } else if (!file_is_npy_) {
      certifier::write_arrays(json.key("outputs"), decoded.outputs, shapes_);
    }
    json.end_object();
    lines_ += '\n';
  }

  const Arguments& arguments_;
  certifier::Shapes shapes_;
  certifier::Files& files_;
  std::string file_;
  bool file_is_npy_;
  std::string lines_;
  UInt128 held_elements_ = 0;
};

// The outputs that another implementation gave.
class Expected {
 public:
  Expected(const Arguments& arguments, const certifier::Runner& runner, std::size_t decodes,
           certifier::Files& files) {
    for (const std::string& path : arguments.values(expect_option))
      files_.push_back(files.read_argument(path));
    if (files_.empty()) return;
    ranges_ = runner.output_ranges();
    if (files_.size() == decodes * ranges_.size()) return;
    throw Refusal(fmt::format("this run has {} of {}, so --expect is needed {}, and not {}",
                              report::counted(decodes, "decode"),
                              report::counted(ranges_.size(), "output"),
                              report::counted(decodes * ranges_.size(), "time"), files_.size()));
  }

  bool is_met_by(std::size_t decode, std::span<const certifier::Array> outputs) const {
    report::Samples figures;
    for (std::size_t k = 0; k < outputs.size() && !files_.empty(); ++k) {
      const certifier::GivenArray given = read_given(
          files_[decode * outputs.size() + k], outputs[k], certifier::narrowest_type(ranges_[k]));
      const auto difference = difference_of(outputs[k], given, figures);
      print_message(difference ? fmt::format("fails: {}: {}", given.file, difference->words)
                               : fmt::format("holds: {} equals output {}", given.file, k));
    }
    return figures.differing == 0;
  }

 private:
  std::vector<certifier::File> files_;
  std::vector<Range> ranges_;
};

Outcome run_model(const Arguments& arguments, certifier::Files& files) {
  check_usage(arguments);
  const whg1::Cost limit = cost_limit(arguments);

  const certifier::Model model = open_runnable_model(arguments, files);
  const auto shapes = model.set.is_foreign ? certifier::Shapes::any : certifier::Shapes::of_graph;
  const RunInput input = read_input(arguments, shapes, files);
  certifier::Runner runner(
      chosen_role(model.roles, arguments.given(role_option), input, model.set.file), limit,
      certifier::for_each_in_parallel);
  runner.check_cost_of(input);

  certifier::keep_freed_memory();
  Results results(arguments, shapes, files);
  results.expect(input.decodes.size(), runner.outputs());
  const Expected expected(arguments, runner, input.decodes.size(), files);
  std::size_t completed = 0;
  for (std::size_t i = 0; i < input.decodes.size(); ++i) {
    certifier::Trace trace(runner.graph());
    certifier::Trace* wanted_trace = arguments.has(trace_option) ? &trace : nullptr;
    const Decoded decoded = runner.decode(input, i, wanted_trace);
    if (decoded.refusal) print_message("refused: " + decoded.refusal->message());
    if (!decoded.refusal && expected.is_met_by(i, decoded.outputs)) ++completed;
    results.add(i, decoded, wanted_trace);
  }
  results.finish();
  return completed == input.decodes.size() ? Outcome::holds : Outcome::fails;
}

}  // namespace

Command run_command() {
  return {"run",
          "Run a model exactly, on inputs in JSON or .npy",
          {"MODEL", model_help},
          {input_option, scalar_option, role_option, trace_option, expect_option, result_option,
           npy_option, leave_out_option, capability_option, root_option, max_operations_option,
           max_memory_option, max_output_option},
          {{"wai-certify run decoder.whg1 --input latent.npy -o image.npy", "Run a NumPy array"},
           {"wai-certify run set.json --input witness.json --trace",
            "Replay a witness, and see what each intermediate reached"}},
          run_model};
}

}  // namespace wai::cli
