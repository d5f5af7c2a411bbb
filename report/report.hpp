// What a command found. Every output format, and the exit status, is a function of this alone.
// Its strings are plain text and may come from a stranger's file; a renderer escapes all of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/chart.hpp"

namespace wai::report {

// From the best to the worst.
enum class Outcome : std::uint8_t { holds, undetermined, fails, error };

std::string_view name_of(Outcome outcome);
int exit_status(Outcome outcome);

// A kind of finding. Scripts depend on its name. Both views are of constants.
struct Rule {
  std::string_view name;
  std::string_view description;
};

struct Finding {
  Rule rule{};
  Outcome outcome = Outcome::holds;
  // What was judged, such as one set of an index. Findings of one subject stand together.
  std::string subject{};
  std::string file{};
  std::string message{};
  // The command or the change that mends it.
  std::string remedy{};
  std::optional<std::size_t> line{};  // from 1
  std::optional<std::string> graph{};
  std::optional<NodeId> node{};
  std::optional<std::string> key{};
  std::optional<std::string> pointer{};
  std::optional<std::string> expected{};
  std::optional<std::string> actual{};
  std::optional<std::string> witness{};
};

// One line that identifies what was examined, such as a digest.
struct Fact {
  std::string label;
  std::string value;
};

struct Column {
  enum class Kind : std::uint8_t { text, number };
  std::string title;
  Kind kind = Kind::text;
};

// A heading with sentences, a table, or both.
struct Section {
  std::string title{};
  std::vector<std::string> lines{};
  std::vector<Column> columns{};
  std::vector<std::vector<std::string>> rows{};
  // Its table repeats the charts, so a format that draws those leaves it out.
  bool charted = false;
};

struct Report {
  std::string command{};  // "check", "audit", ...
  std::string headline{};
  std::vector<Fact> facts{};
  std::vector<Finding> findings{};
  std::vector<Section> sections{};
  std::vector<Chart> charts{};
  // False for a report that only informs, and so has no findings and always holds.
  bool judges = true;

  // The worst outcome of any finding. With no finding nothing was verified, which is an error.
  Outcome outcome() const;
};

}  // namespace wai::report
