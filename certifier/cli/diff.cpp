#include "certifier/diff/diff.hpp"

#include "certifier/certificate/certificate.hpp"
#include "certifier/cli/options.hpp"

namespace wai::cli {
namespace {

const Option kept_target_option{
    .name = "--target",
    .value = "NAME|FILE",
    .help = "Also fail if NEW does not run exactly on this hardware, and OLD does",
    .use = Option::Use::repeatable};

diff::Version open_version(const std::string& path, const Arguments& arguments,
                           certifier::Files& files) {
  const certifier::NamedFile file = read_named_file(path, files);
  if (file.content.kind() == certifier::FileKind::certificate)
    return {.name = file.content.name,
            .certificate = read_consistent(file.content),
            .file = file.content};
  const certifier::OpenedSet opened = open_named_set(file, arguments, files);
  certifier::Model model(opened.set);
  return {file.content.name, certify(model, opened.claimed_digest()), std::move(model)};
}

report::Outcome run_diff(const Arguments& arguments, certifier::Files& files) {
  std::vector<std::string> named = arguments.operands;
  append(named, arguments.values(kept_target_option));
  append(named, arguments.values(samples_option));
  allow_one_standard_input(named);

  diff::Options options{.left_out = arguments.values(leave_out_option),
                        .settings = settings_of_each_audit(arguments),
                        .samples = read_samples(arguments, files)};
  options.targets = open_targets(arguments.values(kept_target_option), files);

  const diff::Version old = open_version(arguments.operands.front(), arguments, files);
  const diff::Version now = open_version(arguments.operands.back(), arguments, files);
  return deliver(diff::diff(old, now, options), arguments, files);
}

}  // namespace

Command diff_command() {
  return {"diff",
          "Show what changed between two models, and fail if the new one is worse",
          {"OLD NEW", "Each is a model or a certificate", Operands::Count::two},
          {kept_target_option, samples_option, samples_role_option, format_option(), output_option,
           leave_out_option, capability_option, root_option, time_limit_option, seed_option,
           max_operations_option, max_memory_option, max_output_option},
          {{"wai-certify diff old.tflite new.tflite --target cmsis-nn",
            "Learn whether retraining lost a profile or a target"},
           {"wai-certify diff cert.json set.json --format html -o changes.html",
            "Chart each node's bits before and after"}},
          run_diff,
          {{samples_role_option.name, Dependency::Kind::needs, samples_option.name}}};
}

}  // namespace wai::cli
