#include "certifier/cli/options.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <charconv>
#include <chrono>
#include <cstdio>

#include "certifier/include/wai/certify.hpp"
#include "certifier/system/git.hpp"
#include "certifier/system/platform.hpp"
#include "report/printable.hpp"
#include "report/render/render.hpp"

namespace wai::cli {
namespace {

using certifier::environment;

// There is nowhere left to report a failure of standard error.
void write_standard_error(const std::string& text) {
  static_cast<void>(std::fputs(text.c_str(), stderr));
}

class ProgressLine {
 public:
  ~ProgressLine() {
    if (is_shown_) show("");
  }

  void show(const std::string& text) {
    is_shown_ = true;
    write_standard_error("\r\x1b[K" + text);
  }

 private:
  bool is_shown_ = false;
};

// The working folder's work tree comes first, since a submodule has its own top.
std::string repository_path(const std::string& file) {
  using certifier::Path;
  static const Path here = certifier::real_path("");
  static const std::optional<Path> own_top = certifier::top_of_work_tree(here);
  const Path named = certifier::absolute_path(file);
  const Path real = certifier::real_path(named);
  for (const auto& top : {own_top, certifier::top_of_work_tree(real), std::optional(here)}) {
    for (const Path& path : {real, named}) {
      if (top && certifier::is_under(path.native(), top->native()))
        return path.lexically_relative(*top);
    }
  }
  return file;
}

}  // namespace

// CLI11 would read 010 as 8, and -1 as 2^64 - 1.
template <class Number>
Number number_in(const Option& option, const std::string& text) {
  constexpr bool is_whole = std::is_integral_v<Number>;
  Number value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  bool is_valid = error == std::errc() && end == text.data() + text.size();
  if constexpr (!is_whole) is_valid = is_valid && value >= 0;
  if (is_valid) return value;
  throw Refusal(fmt::format("{} takes {}; \"{}\" is not one", option.name,
                            is_whole ? "a whole number in decimal digits, within 64 bits"
                                     : "a number of seconds, 0 or more",
                            report::shortened(text)));
}

template std::int64_t number_in(const Option&, const std::string&);
template std::uint64_t number_in(const Option&, const std::string&);

certifier::OpenedSet open_named_set(const certifier::NamedFile& file, const Arguments& arguments,
                                    certifier::Files& files) {
  return open_set(file, arguments.given(capability_option), {arguments.given(root_option)}, files);
}

certifier::Model open_runnable_model(const Arguments& arguments, certifier::Files& files) {
  certifier::Model model(
      open_named_set(read_named_file(arguments.operands.front(), files), arguments, files).set);
  if (const auto& foreign = model.roles.front().imported; foreign && !foreign->why_not_run.empty())
    throw Refusal(
        fmt::format(
            "the model cannot be run, because {}. Its sums can still be certified and audited",
            foreign->why_not_run))
        .in_file(model.set.file);
  for (const std::string& note : notes_on(model.set, model.roles)) print_message("note: " + note);
  const certifier::LeftOutTypes left_out = arguments.values(leave_out_option);
  for (const std::string& note : idle_type_notes(model.omissions(), left_out))
    print_message("note: " + note);
  for (const report::Finding& cut : judge_cuts(model.omissions(), left_out, model.set.file)) {
    if (cut.outcome == report::Outcome::holds) continue;
    throw Refusal(fmt::format("{} is not imported, so the model cannot be run. To compute only "
                              "what depends on no such operator, add {}",
                              cut.origin->words(), flags_to_leave_out(model.omissions(), left_out)))
        .in_file(model.set.file);
  }
  return model;
}

certifier::Listing chosen_listing(const Arguments& arguments) {
  return *std::ranges::find(certifier::listings, arguments.value(listing_option),
                            [](auto listing) { return name_of(listing); });
}

bounds::Profile required_profile(const Arguments& arguments) {
  return bounds::profile_named(arguments.value(require_option)).value();
}

std::string model_words(const std::string& path, const Arguments& arguments) {
  std::string words = report::shell_word(path);
  for (const Option& option : {capability_option, root_option, leave_out_option}) {
    for (const std::string& value : arguments.values(option))
      words += fmt::format(" {} {}", option.name, report::shell_word(value));
  }
  return words;
}

void allow_one_standard_input(const std::vector<std::string>& paths) {
  if (std::ranges::count(paths, "-") > 1) throw Refusal("only one file can be standard input");
}

void refuse_in_ci(std::string_view what) {
  if (!environment("CI")) return;
  throw Refusal(
      fmt::format("{} is refused while the variable CI is set, so that a gate cannot approve "
                  "itself; run it on your own machine and commit the result",
                  what));
}

Option format_option(ReportKind kind) {
  Option option{"--format", "FORMAT", "The form of the report", "text"};
  for (const report::Format& format : report::formats) {
    if (kind == ReportKind::findings || !format.findings_only)
      option.choices.push_back(format.name);
  }
  return option;
}

void require_new_or_empty(const certifier::Path& folder, const Option& option) {
  std::error_code error;
  if (folder == "-")
    throw Refusal(fmt::format("{} writes a folder, so it needs a path", option.name));
  if (certifier::is_there(folder) && !(is_directory(folder, error) && is_empty(folder, error)))
    throw Refusal(fmt::format("{} needs a new or empty folder, and hidden files count; remove "
                              "this, or choose another name",
                              option.name))
        .in_file(folder.string());
  if (!is_directory(certifier::absolute_path(folder).parent_path(), error))
    throw Refusal("cannot be written: the folder above it does not exist").in_file(folder.string());
}

bool output_is_terminal(const Arguments& arguments) {
  return arguments.value(output_option) == "-" && isatty(STDOUT_FILENO) == 1;
}

report::Outcome deliver(const report::Report& report, const Arguments& arguments,
                        const certifier::Files& files) {
  const bool has_colour = output_is_terminal(arguments) &&
                          environment("NO_COLOR").value_or("").empty() &&
                          environment("TERM") != "dumb";
  const report::Format& format =
      *std::ranges::find(report::formats, arguments.value(format_option()), &report::Format::name);
  const std::string text = format.render(
      report,
      {version(), has_colour ? report::Colour::ansi : report::Colour::none, repository_path});
  files.write(arguments.value(output_option), certifier::content_of(text));
  return report.outcome();
}

report::Outcome print_report(const report::Report& report, Arguments arguments,
                             const certifier::Files& files) {
  arguments.options.erase(output_option.name);
  return deliver(report, arguments, files);
}

void print_message(std::string_view line) { write_standard_error(report::printable(line) + '\n'); }

whg1::Cost cost_limit(const Arguments& arguments) {
  const auto limit = [&](const Option& option) {
    return number_in<std::uint64_t>(option, arguments.value(option));
  };
  return {limit(max_operations_option), limit(max_memory_option), limit(max_output_option)};
}

certifier::SampleFiles read_samples(const Arguments& arguments, certifier::Files& files) {
  certifier::SampleFiles samples{{}, arguments.given(samples_role_option), cost_limit(arguments)};
  for (const std::string& path : arguments.values(samples_option))
    samples.files.push_back(files.read_argument(path));
  return samples;
}

audit::SaveWitness witness_saver(const Arguments& arguments, certifier::Files& files) {
  if (!arguments.has(witness_option)) return {};
  return [folder = certifier::Path(arguments.value(witness_option)), &files](
             const std::string& name, const Content& content) {
    const certifier::Files::Written written =
        files.write_inside(folder, name, content, certifier::Files::MayReplace::nothing);
    return written == certifier::Files::Written::name_taken
               ? std::nullopt
               : std::optional((folder / name).string());
  };
}

audit::Settings timed_settings(const Arguments& arguments) {
  const auto start =
      std::make_shared<std::chrono::steady_clock::time_point>(std::chrono::steady_clock::now());
  const auto seconds = [start] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - *start).count();
  };
  const auto limit = number_in<double>(time_limit_option, arguments.value(time_limit_option));
  audit::Settings settings{number_in<std::uint64_t>(seed_option, arguments.value(seed_option))};
  settings.effort.expired = [seconds, limit] { return seconds() >= limit; };
  settings.time_spent = [seconds, limit] { return limit == 0 ? 1 : seconds() / limit; };
  settings.restart_clock = [start] { *start = std::chrono::steady_clock::now(); };
  settings.effort.for_each = certifier::for_each_in_parallel;
  for (const std::string& text : arguments.values(input_range_option))
    add_input_range(text, settings.input_ranges);
  if (isatty(STDERR_FILENO) == 1 && environment("TERM") != "dumb") {
    settings.effort.progress =
        [seconds, line = std::make_shared<ProgressLine>()](std::string_view activity) {
          line->show(fmt::format("{:.0f} s: {}", seconds(), activity));
        };
  }
  return settings;
}

std::function<audit::Settings()> settings_of_each_audit(const Arguments& arguments) {
  timed_settings(arguments);  // refuses a bad value even if nothing is audited
  return [&arguments] {
    audit::Settings settings = timed_settings(arguments);
    settings.effort.progress = bounds::Effort().progress;
    settings.depth = audit::Depth::outcome;
    return settings;
  };
}

}  // namespace wai::cli
