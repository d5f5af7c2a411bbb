#include "certifier/cli/options.hpp"
#include "certifier/kit/kit.hpp"

namespace wai::cli {
namespace {

const Option vectors_option{.name = "--vectors",
                            .value = "DIR",
                            .help = "The kit, as `wai-certify vectors` wrote it",
                            .use = Option::Use::once};
const Option results_option{.name = "--results",
                            .value = "DIR",
                            .help = "The board's outputs, under the kit's paths, as .npy or .bin",
                            .use = Option::Use::once};
const Option cause_time_option{time_limit_option.name, time_limit_option.value,
                               "Stop looking for a cause after this long",
                               time_limit_option.default_value};

kit::Folder folder_at(const certifier::Path& folder, certifier::Files& files) {
  if (std::error_code error; !is_directory(folder, error))
    throw Refusal(certifier::is_there(folder) ? "it is no folder" : "there is no such folder")
        .in_file(folder.string());
  return {folder.string(), [folder, &files](const std::string& path) {
            return certifier::is_there(folder / path) ? std::optional(files.read(folder / path))
                                                      : std::nullopt;
          }};
}

report::Outcome run_verify(const Arguments& arguments, certifier::Files& files) {
  const kit::Folder vectors = folder_at(arguments.value(vectors_option), files);
  const kit::Folder results = folder_at(arguments.value(results_option), files);
  report::Report report = kit::verify(open_runnable_model(arguments, files), vectors, results,
                                      timed_settings(arguments).effort);
  if (report.outcome() == report::Outcome::holds &&
      certifier::is_there(certifier::Path(results.name) / kit::manifest_name))
    report.headline +=
        " The results are in a kit's folder, so they are a board's only if it wrote over that "
        "kit's own.";
  return deliver(report, arguments, files);
}

}  // namespace

Command verify_command() {
  return {"verify",
          "Compare a board's results on a kit, and name the fault behind them",
          {"MODEL", model_help},
          {vectors_option, results_option, format_option(), output_option, cause_time_option,
           leave_out_option, capability_option, root_option},
          {{"wai-certify verify model.tflite --vectors kit --results board",
            "Learn whether the board is right, and if not, why"}},
          run_verify};
}

}  // namespace wai::cli
