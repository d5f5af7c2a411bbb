#include "certifier/system/git.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cstdio>
#include <ranges>

#include "certifier/system/descriptor.hpp"
#include "report/printable.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): only some systems declare it

namespace wai::certifier {
namespace {

struct Finished {
  bool succeeded;
  std::string output;
  std::string errors;
};

// Files in place of pipes, so that neither process can wait for the other.
class Streams {
 public:
  explicit Streams(std::string_view input) {
    for (Stream& stream : streams_) {
      stream.reset(std::tmpfile());
      if (!stream) refuse_with_errno("git cannot be run without a temporary file");
    }
    if (std::fwrite(input.data(), 1, input.size(), streams_.front().get()) != input.size() ||
        std::fseek(streams_.front().get(), 0, SEEK_SET) != 0)
      refuse_with_errno("git cannot be given its input");
  }

  int descriptor(int number) const {
    return fileno(streams_.at(static_cast<std::size_t>(number)).get());
  }
  std::string text(int number) const {
    lseek(descriptor(number), 0, SEEK_SET);
    return std::string(read_whole(descriptor(number))->text());
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };
  using Stream = std::unique_ptr<std::FILE, Close>;

  std::array<Stream, 3> streams_;
};

Finished run_git(const Path& top, std::vector<std::string> words, std::string_view input = "") {
  // A repository's own configuration could name a monitor program, which Git would start.
  words.insert(words.begin(), {"git", "-C", top.string(), "-c", "core.fsmonitor="});
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  const Streams streams(input);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, streams.descriptor(number), number);
  pid_t child = 0;
  const int error = posix_spawnp(&child, "git", &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw Refusal(
        fmt::format("git cannot be run: {}; install it", std::generic_category().message(error)));
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) refuse_with_errno("git cannot be waited for");
  }
  return {status == 0, streams.text(STDOUT_FILENO), streams.text(STDERR_FILENO)};
}

std::string output_of(Finished git) {
  if (git.succeeded) return std::move(git.output);
  git.errors.erase(git.errors.find_last_not_of('\n') + 1);
  std::ranges::replace_if(
      git.errors, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  throw Refusal("git failed: " + report::shortened(git.errors, 400));
}

std::set<std::string> entries_of(std::string_view output) {
  std::set<std::string> entries;
  for (const auto entry : std::views::split(output, '\0')) {
    if (!entry.empty()) entries.emplace(entry.begin(), entry.end());
  }
  return entries;
}

std::string commit_named(const Path& top, const std::string& revision) {
  if (revision.starts_with('-')) throw Refusal("no revision's name starts with '-'");
  const Finished found = run_git(
      top, {"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"});
  if (found.succeeded) return found.output.substr(0, found.output.find('\n'));
  if (output_of(run_git(top, {"rev-parse", "--is-shallow-repository"})) != "true\n")
    throw Refusal(
        "the repository has no such commit; correct the name, or get it with `git fetch`");
  throw Refusal(
      "this clone is shallow, and has no such commit. To fetch it, run `git fetch --unshallow "
      "origin "
      "'+refs/heads/*:refs/remotes/origin/*'`, or give actions/checkout `fetch-depth: 0`");
}

}  // namespace

std::optional<Path> top_of_work_tree(Path folder) {
  for (; !is_there(folder / ".git"); folder = folder.parent_path()) {
    if (!folder.has_relative_path()) return std::nullopt;
  }
  return folder;
}

std::set<Path> ignored_by_git(std::span<const Path> paths) try {
  std::map<Path, std::string> by_folder;
  for (const Path& path : paths) by_folder[path.parent_path()] += path.string() + '\0';
  std::map<Path, std::string> by_work_tree;
  for (const auto& [folder, names] : by_folder) {
    if (const auto top = top_of_work_tree(folder)) by_work_tree[*top] += names;
  }
  std::set<Path> ignored;
  for (const auto& [top, names] : by_work_tree) {
    for (const std::string& path :
         entries_of(run_git(top, {"check-ignore", "-z", "--stdin"}, names).output))
      ignored.insert(path);
  }
  return ignored;
} catch (const Refusal&) {
  return {};
}

std::set<std::string> Repository::staged() const {
  return entries_of(output_of(run_git(top_, {"ls-files", "-z"})));
}

std::set<std::string> Repository::changed_since_staging() const {
  return entries_of(output_of(run_git(top_, {"ls-files", "-z", "--modified"})));
}

Repository::Tree Repository::tree_at(const std::string& revision) const {
  Tree tree;
  // Each entry is "MODE TYPE OBJECT\tPATH".
  for (const std::string& entry : entries_of(
           output_of(run_git(top_, {"ls-tree", "-r", "-z", commit_named(top_, revision)})))) {
    const std::size_t tab = entry.find('\t');
    const std::size_t object = entry.rfind(' ', tab) + 1;
    if (entry.starts_with("160")) continue;  // a submodule
    (entry.starts_with("120") ? tree.links : tree.files)
        .emplace(entry.substr(tab + 1), entry.substr(object, tab - object));
  }
  return tree;
}

std::vector<SharedBlob> Repository::read(std::span<const std::string> objects) const {
  std::string request;
  for (const std::string& object : objects) request += object + '\n';
  // Each answer is "SIZE\nCONTENT\n", or "OBJECT missing\n".
  const std::string output =
      output_of(run_git(top_, {"cat-file", "--batch=%(objectsize)"}, request));
  std::vector<SharedBlob> blobs(objects.size());
  std::string_view rest = output;
  for (SharedBlob& blob : blobs) {
    const std::string line(rest.substr(0, rest.find('\n')));
    rest = rest.substr(line.size() + 1);
    if (line.ends_with(" missing")) continue;
    blob = Blob::copy_of(bytes_of(rest.substr(0, std::stoull(line))));
    rest = rest.substr(blob->bytes().size() + 1);
  }
  return blobs;
}

}  // namespace wai::certifier
