#include "certifier/cli/effort.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "certifier/check/parallel.hpp"
#include "certifier/cli/cost_limit.hpp"
#include "certifier/cli/reporting.hpp"

namespace wai::cli {
namespace {

double time_limit(const Arguments& arguments) {
  const std::string text = arguments.value(time_limit_option).value_or("60");
  double seconds = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (error != std::errc() || end != text.data() + text.size() || !(seconds >= 0)) {
    throw Refusal(
        fmt::format("--time-limit takes a number of seconds, 0 or more; \"{}\" is not one",
                    report::shortened(text)));
  }
  return seconds;
}

void replace_line(const std::string& text) {
  static_cast<void>(std::fputs(("\r\x1b[K" + text).c_str(), stderr));
}

}  // namespace

TimedWork::TimedWork(const Arguments& arguments) {
  if (const auto seed = arguments.value(seed_option))
    settings_.seed = integer_value<std::uint64_t>(seed_option, *seed);
  settings_.effort.expired = [this, limit = time_limit(arguments)] { return seconds() >= limit; };
  settings_.effort.for_each = certifier::for_each_in_parallel;
  if (isatty(STDERR_FILENO) == 1 && environment("TERM") != "dumb") {
    settings_.effort.progress = [this](std::string_view activity) { show(activity); };
  }
}

TimedWork::~TimedWork() {
  if (shown_) replace_line("");
}

double TimedWork::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void TimedWork::show(std::string_view activity) {
  shown_ = true;
  replace_line(fmt::format("{:.0f} s: {}", seconds(), activity));
}

}  // namespace wai::cli
