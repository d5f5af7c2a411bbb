// The clock, the cores and the terminal, for the commands that prove and search.
#pragma once

#include <chrono>

#include "certifier/audit/analysis.hpp"
#include "certifier/cli/command.hpp"

namespace wai::cli {

inline const Option time_limit_option{
    "--time-limit", "", "SECONDS",
    "Stop proving and searching after this long, and report what is known (default: 60)"};
inline const Option seed_option{"--seed", "", "N",
                                "The seed of the search for inputs (default: 1)"};

// The time counts from when this is made. Its progress line goes when it does.
class TimedWork {
 public:
  explicit TimedWork(const Arguments& arguments);
  TimedWork(const TimedWork&) = delete;
  TimedWork& operator=(const TimedWork&) = delete;
  ~TimedWork();

  const audit::Settings& settings() const { return settings_; }

 private:
  double seconds() const;
  void show(std::string_view activity);

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  audit::Settings settings_;
  bool shown_ = false;
};

}  // namespace wai::cli
