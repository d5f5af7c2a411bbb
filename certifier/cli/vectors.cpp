#include <fmt/format.h>

#include "certifier/cli/options.hpp"
#include "certifier/kit/kit.hpp"
#include "report/printable.hpp"

namespace wai::cli {
namespace {

constexpr std::uint64_t most_vectors = 4096;

const Option kit_folder_option{.name = "--output",
                               .value = "DIR",
                               .help = "The kit's folder, which must be new or empty",
                               .short_name = "-o",
                               .use = Option::Use::once};
const Option kit_role_option{"--role", "ROLE", "Which graph to test, of a set that has several"};
const Option count_option{"--count", "N", "The most vectors", "32"};
const Option size_option{"--size", "HxW", "The height and width of a WHG1 graph's first input"};
const Option layers_option{"--layers", "",
                           "Also write every tensor, for a board that can dump its layers"};

whg1::Size size_in(const std::string& text) {
  const auto side = [&](const std::string& digits) {
    const bool is_number = !digits.empty() && digits.size() < 9 &&
                           digits.find_first_not_of("0123456789") == std::string::npos;
    if (is_number && std::stoul(digits) != 0) return static_cast<std::uint32_t>(std::stoul(digits));
    throw Refusal(
        fmt::format("--size takes a height and a width, such as 16x24; \"{}\" is not that",
                    report::shortened(text)));
  };
  const std::size_t cross = text.find('x');
  return {side(text.substr(0, cross)),
          side(cross == std::string::npos ? "" : text.substr(cross + 1))};
}

report::Report written_kit(const Arguments& arguments, certifier::Files& files) {
  const std::string& path = arguments.operands.front();
  kit::KitOptions options{arguments.value(kit_folder_option),
                          model_words(path, arguments),
                          arguments.given(kit_role_option),
                          arguments.has(layers_option),
                          {number_in<std::uint64_t>(count_option, arguments.value(count_option)),
                           {},
                           timed_settings(arguments)}};
  if (options.wishes.count == 0 || options.wishes.count > most_vectors)
    throw Refusal(fmt::format("--count takes a number from 1 to {}", most_vectors));
  if (const auto size = arguments.given(size_option)) options.wishes.size = size_in(*size);
  require_new_or_empty(options.folder, kit_folder_option);
  kit::Kit kit = make_kit(open_runnable_model(arguments, files), options);
  files.write_folder(options.folder, kit.files);
  return std::move(kit.report);
}

report::Outcome run_vectors(const Arguments& arguments, certifier::Files& files) {
  return print_report(written_kit(arguments, files), arguments, files);
}

}  // namespace

Command vectors_command() {
  return {
      "vectors",
      "Write test vectors that expose faults in a board's arithmetic",
      {"MODEL", model_help},
      {kit_folder_option, kit_role_option, count_option, size_option, layers_option,
       time_limit_option, seed_option, format_option(ReportKind::document), leave_out_option,
       capability_option, root_option},
      {{"wai-certify vectors model.tflite -o kit", "Write 32 vectors, as files and as a C header"},
       {"wai-certify vectors decoder.whg1 -o kit --size 16x16 --layers",
        "Choose the size, and add every layer's tensor"}},
      run_vectors};
}

}  // namespace wai::cli
