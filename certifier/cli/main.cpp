#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>

#include "certifier/cli/common.hpp"
#include "certifier/cli/parse.hpp"
#include "certifier/files/write.hpp"

namespace {

constexpr int bug_status = 70;

// glibc reserves 64 MiB of heap and 8 MiB of stack for each thread. That costs nothing, unless
// `ulimit -v` counts it.
void prepare_for_memory_limit() {
#ifdef __GLIBC__
  constexpr std::size_t stack_bytes = std::size_t{2} << 20U;
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
  mallopt(M_ARENA_MAX, 2);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
  // OpenSSL crashes if memory runs out while it sets itself up, so it does that first.
  wai::certifier::sha256(wai::Bytes());
#endif
}

int run(const std::vector<std::string>& words) {
  const wai::cli::Invocation invocation = wai::cli::parse_command_line(words);
  if (invocation.answer) {
    wai::certifier::write_standard_output(*invocation.answer);
    return 0;
  }
  return exit_status(invocation.command->run(invocation.arguments));
}

}  // namespace

int main(int argc, char** argv) {
  // A closed pipe or a file-size limit then fails the write, which is reported like any other.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  try {
    prepare_for_memory_limit();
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
