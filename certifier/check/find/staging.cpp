#include "certifier/check/find/staging.hpp"

namespace wai::certifier {

std::vector<Staging::State> Staging::states_of(std::span<const Path> files) const {
  std::vector<State> states;
  std::vector<Path> untracked;
  for (const Path& file : files) {
    const Path relative = file.lexically_relative(top_);
    Path holder = relative;
    while (!holder.empty() && !staged_.contains(holder)) holder = holder.parent_path();
    states.push_back(changed_.contains(relative) ? State::changed_since : State::staged);
    if (!holder.empty() || !is_under(file.native(), top_.native())) continue;
    states.back() = State::untracked;
    untracked.push_back(file);
  }
  const std::set<Path> ignored = ignored_by_git(untracked);
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (ignored.contains(files[i])) states[i] = State::ignored;
  }
  return states;
}

std::vector<Path> Staging::missing() const {
  std::vector<Path> files;
  for (const std::string& path : changed_) {
    if (!is_there(top_ / path)) files.push_back(top_ / path);
  }
  return files;
}

}  // namespace wai::certifier
