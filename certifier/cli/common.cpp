#include "certifier/cli/common.hpp"

#include <cstdio>

#include "certifier/files/write.hpp"
#include "report/printable.hpp"

namespace wai::cli {

bounds::Profile required_profile(const Arguments& arguments) {
  return arguments.value(require_option) == "acc32" ? bounds::Profile::acc32
                                                    : bounds::Profile::acc64;
}

certifier::Listing chosen_listing(const Arguments& arguments) {
  return arguments.value(listing_option) == "sha256sum" ? certifier::Listing::sha256sum
                                                        : certifier::Listing::space;
}

std::string model_words(const Arguments& arguments) {
  const auto capability = arguments.value(capability_option);
  return report::shell_word(arguments.operands.front()) +
         (capability ? " --capability " + report::shell_word(*capability) : "");
}

bool output_is_terminal(const Arguments& arguments) {
  return arguments.value(output_option).value_or("-") == "-" && isatty(STDOUT_FILENO) == 1;
}

void write_output(const Arguments& arguments, std::string_view text,
                  const certifier::ModelFiles& inputs) {
  const std::string file = arguments.value(output_option).value_or("-");
  if (file == "-") {
    certifier::write_standard_output(text);
  } else {
    certifier::write_file(file, whg1::Pieces(bytes_of(text)), inputs);
  }
}

void print_message(std::string_view line) {
  // There is nowhere left to report a failure of standard error.
  static_cast<void>(std::fputs((report::printable(line) + '\n').c_str(), stderr));
}

}  // namespace wai::cli
