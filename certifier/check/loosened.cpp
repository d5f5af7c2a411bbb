#include <fmt/format.h>

#include "certifier/check/base.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

using Entries = std::vector<const PolicyEntry*>;

bool covers(const audit::InputRanges& ranges, const audit::InputRange& asked) {
  return std::ranges::any_of(ranges, [&](const audit::InputRange& one) {
    return one.input == asked.input && asked.range.joined(one.range) == asked.range;
  });
}

class Loosenings {
 public:
  Loosenings(const Policy& old, const Policy& now) : old_(old), now_(now) {
    for (const PolicyEntry& entry : now.entries) globs_.emplace_back(now.folder, entry.pattern);
  }

  std::vector<std::string> find(const Successors& files) && {
    for (const std::string& glob : now_.excluded) {
      if (std::ranges::count(old_.excluded, glob) == 0)
        add(fmt::format("\"{}\" was added to exclude", glob));
    }
    for (const PolicyEntry& entry : old_.entries) follow(entry, files);
    for (const PolicyEntry& entry : now_.entries) add_new_exceptions(entry);
    return std::move(sentences_);
  }

 private:
  void add(const std::string& sentence) {
    if (said_.insert(sentence).second) sentences_.push_back(report::shortened(sentence, 300));
  }

  // Each model that it matched is held to the entries that match that model now, so that a glob may
  // be rewritten and a model moved.
  void follow(const PolicyEntry& entry, const Successors& files) {
    const Glob glob(old_.folder, entry.pattern);
    Entries namesakes;
    for (const PolicyEntry& one : now_.entries) {
      if (absolute_path(now_.folder / one.pattern) == absolute_path(old_.folder / entry.pattern))
        namesakes.push_back(&one);
    }
    bool is_followed = false;
    for (auto file = files.lower_bound(glob.start());
         file != files.end() && is_under(file->first.native(), glob.start().native()); ++file) {
      if (!glob.matches(file->first) ||
          kind_by_name(file->first.filename().native()) == FileKind::certificate)
        continue;
      const std::optional<Path>& place = file->second;
      Entries heirs = place ? Entries() : namesakes;
      for (std::size_t i = 0; place && i < globs_.size(); ++i) {
        if (globs_[i].matches(*place)) heirs.push_back(&now_.entries[i]);
      }
      if (heirs.empty() && !namesakes.empty()) {
        add(fmt::format("{} has moved out of the entry \"{}\"",
                        place->lexically_relative(now_.folder).string(), entry.path));
      } else {
        compare(entry, heirs);
      }
      is_followed = true;
    }
    if (!is_followed) compare(entry, namesakes);
    for (const PolicyEntry* one : namesakes) forerunners_[one].insert(&entry);
  }

  void compare(const PolicyEntry& entry, const Entries& heirs) {
    if (heirs.empty()) return add(fmt::format("the entry \"{}\" has gone", entry.path));
    const auto note = [&](const std::string& what) {
      add(fmt::format("for \"{}\", {}", entry.path, what));
    };
    for (const PolicyEntry* one : heirs) forerunners_[one].insert(&entry);
    if (entry.required == bounds::Profile::acc32 &&
        std::ranges::count(heirs, entry.required, &PolicyEntry::required) == 0)
      note("require was lowered from acc32 to acc64");
    for (const std::string& target : entry.targets) {
      const std::string name = Path(target).lexically_proximate(old_.folder);
      const PolicyEntry* nearest = nullptr;
      const auto keeps_ranges = [&](const PolicyEntry* one) {
        return std::ranges::all_of(one->input_ranges, [&](const auto& range) {
          return covers(entry.input_ranges, range);
        });
      };
      for (const PolicyEntry* one : heirs) {
        if (std::ranges::count(one->targets, target) == 0) continue;
        if (nearest == nullptr || std::pair(keeps_ranges(one), one->headroom) >
                                      std::pair(keeps_ranges(nearest), nearest->headroom))
          nearest = one;
      }
      if (nearest == nullptr) {
        note(entry.headroom.value == 0 ? fmt::format("the target {} has gone", name)
                                       : fmt::format("the target {} with a headroom of {} has gone",
                                                     name, entry.headroom.value));
        continue;
      }
      if (nearest->headroom < entry.headroom)
        note(fmt::format("headroom was lowered from {} to {}", entry.headroom.value,
                         nearest->headroom.value));
      for (const audit::InputRange& range : nearest->input_ranges) {
        if (!covers(entry.input_ranges, range)) add_range(*nearest, range);
      }
    }
  }

  void add_range(const PolicyEntry& entry, const audit::InputRange& range) {
    add(fmt::format("for \"{}\", the input_range {} is new or narrower", entry.path, range.text()));
  }

  void add_new_exceptions(const PolicyEntry& entry) {
    const std::set<const PolicyEntry*>& before = forerunners_[&entry];
    for (const std::string& type : entry.left_out) {
      if (std::ranges::none_of(before, [&](const PolicyEntry* one) {
            return std::ranges::count(one->left_out, type) != 0;
          }))
        add(fmt::format("for \"{}\", {} was added to leave_out", entry.path, type));
    }
    for (const audit::InputRange& range : entry.input_ranges) {
      if (std::ranges::none_of(
              before, [&](const PolicyEntry* one) { return covers(one->input_ranges, range); }))
        add_range(entry, range);
    }
  }

  const Policy& old_;
  const Policy& now_;
  std::vector<Glob> globs_;  // of the new entries
  std::map<const PolicyEntry*, std::set<const PolicyEntry*>> forerunners_;
  std::set<std::string> said_;
  std::vector<std::string> sentences_;
};

}  // namespace

std::vector<std::string> loosenings(const Policy& old, const Policy& now, const Successors& files) {
  return Loosenings(old, now).find(files);
}

}  // namespace wai::certifier
