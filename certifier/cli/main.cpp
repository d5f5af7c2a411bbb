
#include <csignal>
#include <cstdio>

#include "certifier/cli/options.hpp"
#include "certifier/system/platform.hpp"

namespace {

constexpr int bug_status = 70;

int run(const std::vector<std::string>& words) {
  const wai::cli::Invocation invocation = wai::cli::parse_command_line(words);
  wai::certifier::Files files;
  if (invocation.answer) {
    files.write("-", wai::certifier::content_of(*invocation.answer));
    return 0;
  }
  return exit_status(invocation.command->run(invocation.arguments, files));
}

}  // namespace

int main(int argc, char** argv) {
  // A closed pipe or a file-size limit then fails the write, which is reported like any other.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  try {
    wai::certifier::prepare_for_memory_limit();
    return run({argv + std::min(argc, 1), argv + argc});
  } catch (const wai::Refusal& refusal) {
    wai::cli::print_message("error: " + refusal.message());
  } catch (const std::bad_alloc&) {
    static_cast<void>(
        std::fputs("error: out of memory; nothing was judged. Allow more memory (see `ulimit -v`), "
                   "or name fewer or smaller files\n",
                   stderr));
  } catch (const std::exception& bug) {
    wai::cli::print_message(std::string("bug in wai-certify, please report it: ") + bug.what());
    return bug_status;
  }
  return exit_status(wai::report::Outcome::error);
}
