#include "certifier/fit/fit.hpp"

#include <fmt/format.h>

#include "certifier/cli/options.hpp"
#include "certifier/target/built_in.hpp"
#include "report/printable.hpp"

namespace wai::cli {
namespace {

const Option out_option{
    .name = "--output",
    .value = "OUT",
    .help = "The fitted model: a WHG1 file, or a folder for several graphs or with --keep-format",
    .short_name = "-o",
    .use = Option::Use::once};
const Option profile_option{require_option.name, require_option.value,
                            "The profile that OUT's certificate must meet", "acc32",
                            require_option.choices};
const Option goal_target_option{
    "--target", "NAME|FILE", "In place of a profile: the hardware on which OUT must run exactly"};
const Option change_option{"--allow-change", "",
                           "Let a policy cut real values, where no harmless one will do"};
const Option keep_format_option{
    "--keep-format", "", "Write an int_synth set as one, by moving bits of shift between layers"};
const Option check_option{"--check", "",
                          "Write nothing, and fail unless OUT is still a harmless repair of MODEL"};

audit::Goal goal_of(const Arguments& arguments, certifier::Files& files) {
  if (const auto name = arguments.given(goal_target_option)) {
    audit::Target target = open_target(*name, files);
    target.allows_rewrites = !arguments.has(no_rewrites_option);
    return {target};
  }
  return {audit::read_target(audit::built_in_target(arguments.value(profile_option))), true};
}

std::string command_of(const Arguments& arguments) {
  std::string words =
      fmt::format("wai-certify fit {} -o {}", model_words(arguments.operands.front(), arguments),
                  report::shell_word(arguments.value(out_option)));
  if (!arguments.has(goal_target_option)) words += " --require " + arguments.value(profile_option);
  for (const Option& option :
       {goal_target_option, no_rewrites_option, input_range_option, keep_format_option,
        change_option, samples_option, samples_role_option}) {
    for (const std::string& value : arguments.values(option)) {
      words += fmt::format(" {}{}", option.name,
                           option.value.empty() ? "" : ' ' + report::shell_word(value));
    }
  }
  return words;
}

report::Report checked(const certifier::Model& model, fit::Options options,
                       const Arguments& arguments, certifier::Files& files) {
  std::optional<certifier::Model> out;
  if (certifier::is_there(options.out))
    out.emplace(
        open_set(read_named_file(options.out, files), {}, {arguments.given(root_option)}, files)
            .set);
  return check_fitted(model, out ? &*out : nullptr, std::move(options),
                      arguments.has(profile_option) || arguments.has(goal_target_option));
}

report::Report fitted(const Arguments& arguments, certifier::Files& files) {
  const std::string& path = arguments.operands.front();
  const std::string out = arguments.value(out_option);
  if (out == "-")
    throw Refusal("the report goes to standard output, so -o needs a path for the model");
  if (certifier::Path(out).filename() == "set.json" && !arguments.has(check_option))
    throw Refusal("-o takes the folder that is to hold the set.json, not that file").in_file(out);
  std::vector<std::string> named = arguments.values(samples_option);
  append(named, arguments.values(goal_target_option));
  named.push_back(path);
  allow_one_standard_input(named);

  fit::Options options{
      .goal = goal_of(arguments, files),
      .out = out,
      .command = command_of(arguments),
      .allows_change = arguments.has(change_option),
      .keeps_format = arguments.has(keep_format_option),
      .samples = read_samples(arguments, files),
      .settings = timed_settings(arguments),
      .witnesses = {model_words(path, arguments), witness_saver(arguments, files)}};
  const certifier::Model model(open_named_set(read_named_file(path, files), arguments, files).set);
  if (arguments.has(check_option)) return checked(model, std::move(options), arguments, files);

  fit::Fitted result = fit::fit(model, std::move(options));
  if (result.output.size() == 1) {
    if (std::error_code error; is_directory(certifier::Path(out), error))
      throw Refusal("it is a folder, but a model with one graph is written as a file").in_file(out);
    files.write(out, certifier::content_of(result.output.front().second->text()));
  } else if (!result.output.empty()) {
    files.write_folder(out, result.output);
  }
  return std::move(result.report);
}

report::Outcome run_fit(const Arguments& arguments, certifier::Files& files) {
  return print_report(fitted(arguments, files), arguments, files);
}

}  // namespace

Command fit_command() {
  return {
      "fit",
      "Write a model that meets acc32 or a target, without retraining",
      {"MODEL", "A WHG1 file, a set.json, a folder that holds one, or - for standard input"},
      {out_option, profile_option, goal_target_option, no_rewrites_option, change_option,
       samples_option, samples_role_option, input_range_option, keep_format_option, check_option,
       witness_option, time_limit_option, seed_option, format_option(), capability_option,
       root_option, max_operations_option, max_memory_option, max_output_option},
      {{"wai-certify fit set.json -o fitted.whg1",
        "Meet acc32 with the same outputs for every input"},
       {"wai-certify fit net.whg1 -o fitted.whg1 --target ethos-u55 --allow-change --samples x.npy",
        "Cut the values that the hardware cannot hold, and see what that costs"},
       {"wai-certify fit set.json -o fitted.whg1 --check",
        "In CI, fail when the fitted model is stale"}},
      run_fit,
      {{goal_target_option.name, Dependency::Kind::excludes, profile_option.name},
       {no_rewrites_option.name, Dependency::Kind::needs, goal_target_option.name},
       {samples_role_option.name, Dependency::Kind::needs, samples_option.name}}};
}

}  // namespace wai::cli
