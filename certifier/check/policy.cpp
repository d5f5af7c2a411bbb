#include "certifier/check/policy.hpp"

#include <fnmatch.h>

#include "certifier/disk/walk.hpp"
#include "certifier/model/manifest.hpp"
#include "certifier/target/built_in.hpp"

namespace wai::certifier {
namespace {

std::vector<json::Value> list_at(const json::Value& object, std::string_view key) {
  const auto list = object.find(key);
  return list ? list->items().list() : std::vector<json::Value>();
}

std::string read_word(const json::Value& value) {
  if (value.string().empty() || value.string().find('\0') != std::string_view::npos)
    value.refuse("it is empty, or holds a zero byte");
  return std::string(value.string());
}

// Gives a Refusal the value's place.
void at_place(const json::Value& value, const std::function<void()>& read) try {
  read();
} catch (const Refusal& refusal) {
  value.refuse(refusal.reason);
}

Path read_relative_path(const json::Value& value) {
  const std::string path = read_path(value);
  if (path.starts_with('/'))
    value.refuse("it is an absolute path; write it from the policy's own folder");
  return Path(path).lexically_normal();
}

// No file can take the place of a built-in target, unless it is named as a path.
std::string read_target_name(const json::Value& value, const Path& folder) {
  const std::string name = read_word(value);
  if (name.find_first_of("/\\.") != std::string::npos)
    return absolute_path(folder / read_relative_path(value));
  at_place(value, [&] { audit::built_in_target(name); });
  return name;
}

PolicyEntry read_entry(const json::Value& value, const Path& folder) {
  allow_only(value, {"path", "require", "targets", "headroom", "leave_out", "input_range"});
  const json::Value path = value.at("path");
  PolicyEntry entry{std::string(path.string()), read_relative_path(path), value.pointer(),
                    path.position().line};
  if (value.find("require")) entry.required = required_by(value);
  for (const json::Value& target : list_at(value, "targets"))
    entry.targets.push_back(read_target_name(target, folder));
  if (const auto headroom = value.find("headroom")) {
    entry.headroom.value =
        static_cast<std::uint32_t>(headroom->integer_or_digits({0, audit::most_headroom}));
    if (entry.targets.empty()) entry.targets.emplace_back(name_of(bounds::Profile::acc32));
  }
  for (const json::Value& type : list_at(value, "leave_out"))
    entry.left_out.push_back(read_word(type));
  for (const json::Value& range : list_at(value, "input_range")) {
    const std::string text = read_word(range);
    at_place(range, [&] { add_input_range(text, entry.input_ranges); });
  }
  return entry;
}

}  // namespace

bool Policy::excludes(const Path& path) const {
  return std::ranges::any_of(excluded, [&](const std::string& glob) {
    return is_excluded_by(glob, path.lexically_relative(folder));
  });
}

Policy read_policy(const File& file, const Path& folder) try {
  const auto document = read_json(file);
  const json::Value root = document->root();
  allow_only(root, {"$schema", "exclude", "models"});
  Policy policy{file.name, folder};
  for (const json::Value& glob : list_at(root, "exclude"))
    policy.excluded.push_back(read_word(glob));
  for (const json::Value& entry : list_at(root, "models"))
    policy.entries.push_back(read_entry(entry, folder));
  return policy;
} catch (const Refusal& refusal) {
  throw refusal.in_file(file.name);
}

Glob::Glob(const Path& folder, const Path& pattern) : start_(folder) {
  for (const Path& step : pattern) {
    if (steps_.empty() && step.native().find_first_of("*?[") == std::string::npos) {
      start_ /= step;
    } else if (!step.empty()) {
      steps_.push_back(step);
    }
  }
  start_ = absolute_path(start_);
}

std::vector<bool> Glob::steps_reached(const Path& path) const {
  std::vector<bool> reached(steps_.size() + 1);
  if (!is_under(path.native(), start_.native())) return reached;
  const auto pass_any_folders = [&] {
    for (std::size_t i = 0; i < steps_.size(); ++i)
      reached[i + 1] = reached[i + 1] || (reached[i] && steps_[i] == "**");
  };
  reached.front() = true;
  pass_any_folders();
  for (const Path& name : path == start_ ? Path() : path.lexically_relative(start_)) {
    std::vector<bool> next(reached.size());
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      // A name may itself hold such a character.
      if (reached[i] &&
          (steps_[i] == name || fnmatch(steps_[i].c_str(), name.c_str(), FNM_PERIOD) == 0))
        next[steps_[i] == "**" ? i : i + 1] = true;
    }
    reached = std::move(next);
    pass_any_folders();
  }
  return reached;
}

bool Glob::matches(const Path& file) const {
  return steps_reached(file).back() ||
         (file.filename() == "set.json" && steps_reached(file.parent_path()).back());
}

bool Glob::may_match_below(const Path& folder) const {
  return std::ranges::count(steps_reached(folder), true) != 0;
}

}  // namespace wai::certifier
