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

// A policy's entries, found by a file that they match or by the path that they have.
class EntryIndex {
 public:
  explicit EntryIndex(const Policy& policy) {
    for (const PolicyEntry& entry : policy.entries) {
      const Glob glob(policy.folder, entry.pattern);
      by_start_.emplace(glob.start(), std::pair(glob, &entry));
      by_pattern_[absolute_path(policy.folder / entry.pattern)].push_back(&entry);
    }
  }

  Entries matching(const Path& file) const {
    Entries found;
    for (Path above = file; above.has_relative_path(); above = above.parent_path()) {
      for (auto [one, end] = by_start_.equal_range(above); one != end; ++one) {
        if (one->second.first.matches(file)) found.push_back(one->second.second);
      }
    }
    return found;
  }

  Entries namesakes(const Policy& other, const PolicyEntry& entry) const {
    const auto found = by_pattern_.find(absolute_path(other.folder / entry.pattern));
    return found == by_pattern_.end() ? Entries() : found->second;
  }

 private:
  std::multimap<Path, std::pair<Glob, const PolicyEntry*>> by_start_;
  std::map<Path, Entries> by_pattern_;
};

class Loosenings {
 public:
  Loosenings(const Policy& old, const Policy& now)
      : old_(old), now_(now), old_index_(old), new_index_(now) {}

  std::vector<std::string> find(const Successors& files) && {
    for (const std::string& glob : now_.excluded) {
      if (std::ranges::count(old_.excluded, glob) == 0)
        add(fmt::format("\"{}\" was added to exclude", glob));
    }
    for (const auto& [then, place] : files) {
      if (place && kind_by_name(then.filename().native()) != FileKind::certificate)
        follow(then, *place);
    }
    for (const PolicyEntry& entry : old_.entries) {
      if (!followed_.contains(&entry)) compare(entry, new_index_.namesakes(old_, entry));
    }
    for (const PolicyEntry& entry : now_.entries) {
      if (!followed_.contains(&entry)) add_new_exceptions(entry, old_index_.namesakes(now_, entry));
    }
    return std::move(sentences_);
  }

 private:
  void add(const std::string& sentence) {
    if (said_.insert(sentence).second) sentences_.push_back(report::shortened(sentence, 300));
  }

  // The entries that matched a file are compared with those that match it now, so that a glob may
  // be rewritten and a model moved.
  void follow(const Path& then, const Path& place) {
    const Entries before = old_index_.matching(then);
    const Entries heirs = new_index_.matching(place);
    followed_.insert(before.begin(), before.end());
    followed_.insert(heirs.begin(), heirs.end());
    for (const PolicyEntry* entry : before) {
      if (heirs.empty() && !new_index_.namesakes(old_, *entry).empty()) {
        add(fmt::format("{} has moved out of the entry \"{}\"",
                        place.lexically_relative(now_.folder).string(), entry->path));
      } else {
        compare(*entry, heirs);
      }
    }
    for (const PolicyEntry* entry : heirs) add_new_exceptions(*entry, before);
  }

  void compare(const PolicyEntry& entry, const Entries& heirs) {
    if (heirs.empty()) return add(fmt::format("the entry \"{}\" has gone", entry.path));
    const auto note = [&](const std::string& what) {
      add(fmt::format("for \"{}\", {}", entry.path, what));
    };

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

  void add_new_exceptions(const PolicyEntry& entry, const Entries& before) {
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
  EntryIndex old_index_;
  EntryIndex new_index_;
  std::set<const PolicyEntry*> followed_;  // of both
  std::set<std::string> said_;
  std::vector<std::string> sentences_;
};

}  // namespace

std::vector<std::string> loosenings(const Policy& old, const Policy& now, const Successors& files) {
  return Loosenings(old, now).find(files);
}

}  // namespace wai::certifier
