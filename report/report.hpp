// report/ says what is written. certificate.hpp has the standard's certificate. This header has
// what a command found: every output format in render/, and the exit status, is a function of a
// Report alone. Its strings are plain text and may come from a stranger's file, so a renderer
// escapes them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/chart.hpp"
#include "whg1/graph.hpp"
#include "whg1/origin.hpp"
#include "whg1/refusal.hpp"

namespace wai::report {

// A kind of finding. Scripts depend on its name. Both views are of constants.
struct Rule {
  std::string_view name;
  std::string_view description;

  bool operator==(const Rule&) const = default;
};

struct Finding {
  Rule rule;
  Outcome outcome;
  // What was judged, such as one set of an index. Findings of one subject stand together.
  std::string subject{};
  std::string file{};
  // It states `expected` and `actual` too, where a person needs them.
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
  std::optional<std::string> target{};
  std::vector<NodeId> nodes{};                            // where it is about several
  std::shared_ptr<const whg1::ForeignOperator> origin{};  // in a foreign model
  // It holds, but the outcome rests on it, so even a format that leaves out passes shows it.
  bool is_condition = false;
  // A table or another finding says enough of it, so only JSON and SARIF list it.
  bool is_detail = false;

  std::string_view subject_name() const { return subject.empty() ? file : subject; }
};

// An error, at the refusal's place.
Finding finding_of(const Refusal& refusal, const Rule& rule);

// The first of the worst, with its subject, for a headline.
std::string worst_in_brief(std::span<const Finding> findings, const Rule& preferred = {});

bool all_hold(std::span<const Finding> findings);
bool any_fails(std::span<const Finding> findings);
// The findings of that rule on which an outcome rests.
std::size_t count_conditions(std::span<const Finding> findings, const Rule& rule);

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
  // Even the formats for CI services, which leave out other sections, print its lines.
  bool is_in_every_format = false;
  // It comes before the findings.
  bool leads = false;
  // Only a page shows it, since that is read without the files at hand. JSON has it too.
  bool is_for_page = false;
  // For each cell after the first of its row, its position in the report's matrix.
  std::vector<std::size_t> cells{};
};

struct Report;

// The audit of one of several models on one of several targets.
struct Cell {
  std::string model;
  std::string target;
  std::vector<Rule> causes;  // the chief one or, if it holds, each condition of that
  std::shared_ptr<const Report> audit;
};

// How two models' outputs compare on some inputs.
struct Samples {
  std::uint64_t values = 0;
  std::uint64_t differing = 0;
  std::uint64_t largest = 0;  // difference

  // "3 of 100 output values differ, by at most 2"
  std::string words() const;
  // "3 of 100 output values (3%) differ, by at most 2"
  std::string words_with_share(std::string_view noun = "output value") const;
};

// What `fit` did to one tensor.
struct Change {
  std::string graph;
  TensorId tensor;
  whg1::Policy policy;
  bounds::Interval range;  // of its policy or, if it is derived, its certified interval
  bool is_harmless;
};

struct Report {
  std::string command{};  // "check", "audit", ...
  std::string headline{};
  std::vector<Fact> facts{};
  std::vector<Finding> findings{};
  std::vector<Section> sections{};
  std::vector<Chart> charts{};
  std::optional<std::vector<std::string>> assumptions{};  // of an audit's target
  std::vector<Rule> conditions{};                         // on which an audit's "holds" rests
  std::optional<Samples> samples{};
  std::optional<std::vector<Change>> changes{};
  std::vector<Cell> matrix{};
  std::string title{};  // of a page, if the command's name is not enough
  // False for a report that only informs, and so has no findings and always holds.
  bool judges = true;
  bool is_about_sums = false;  // an audit of a model of which no more is claimed

  // The worst outcome of any finding. With no finding nothing was verified, which is an error.
  Outcome outcome() const;
  // Adds a section that every format prints, unless there is no line.
  void add_notes(std::string_view heading, std::vector<std::string> lines);
};

}  // namespace wai::report
