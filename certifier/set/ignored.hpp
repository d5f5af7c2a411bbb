// The members of a set.json, an index or an int_synth.json that nothing reads, although their
// writer probably expects them to count.
#pragma once

#include <map>

#include "certifier/json/document.hpp"

namespace wai::certifier {

constexpr std::string_view ignored_title = "Ignored members";

class IgnoredMembers {
 public:
  // A member that is read, and what is certified when it is absent, if it may be.
  struct Known {
    std::string_view key;
    std::string_view if_absent{};
  };

  explicit IgnoredMembers(std::span<const Known> known) : known_(known) {}

  // For each of any number of objects of one kind.
  void look_at(const json::Value& object);
  // A sentence for each key, without the file's name.
  std::vector<std::string> notes() const;

 private:
  struct Ignored {
    std::string note;  // empty if it looks like neither a setting nor a slip
    std::size_t repeats = 0;
  };

  std::string note_on(const json::Value& object, const json::Value& member) const;

  std::span<const Known> known_;
  std::map<std::string, Ignored, std::less<>> ignored_;
};

}  // namespace wai::certifier
