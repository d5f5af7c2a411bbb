#include "tests/support/program.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>

#include "report/printable.hpp"

namespace wai::test {

using report::shell_word;

Result shell(const std::string& line, const Path& folder) {
  // ci/mutate links a program for each of its workers.
  const char* const other_program = std::getenv("WAI_TEST_PROGRAM");
  const Path program = other_program != nullptr ? other_program : WAI_PROGRAM;
  const Scratch scratch;
  const std::string command = fmt::format(
      "unset CI; cd {} && PATH={}:\"$PATH\" exec bash -c {} </dev/null >{} 2>{}",
      shell_word(folder.string()), shell_word(program.parent_path().string()), shell_word(line),
      shell_word((scratch / "out").string()), shell_word((scratch / "err").string()));
  const int status = std::system(command.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read(scratch / "out"),
          read(scratch / "err")};
}

Result run(const std::vector<std::string>& arguments, const Path& folder) {
  std::string line = "wai-certify";
  for (const std::string& argument : arguments) line += " " + shell_word(argument);
  return shell(line, folder);
}

}  // namespace wai::test
