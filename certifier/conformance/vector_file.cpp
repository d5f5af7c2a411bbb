#include "certifier/conformance/vector_file.hpp"

#include <fmt/format.h>

#include "certifier/conformance/canonical.hpp"
#include "certifier/conformance/conformance.hpp"
#include "certifier/conformance/vector.hpp"
#include "certifier/set/kinds.hpp"
#include "report/printable.hpp"

namespace wai::certifier::conformance {
namespace {

using report::Finding;
using report::Outcome;

Finding not_canonical(std::string message) {
  return {.rule = canonical_rule, .outcome = Outcome::fails, .message = std::move(message)};
}

Finding unreadable(std::string message) {
  return {.rule = input_rule, .outcome = Outcome::error, .message = std::move(message)};
}

bool is_stage(const json::Value& vector) {
  return !vector.find("graph") && vector.find("op") && vector.find("expect");
}

class FileJudge {
 public:
  FileJudge(const Path& path, const JudgedIndex* index, const whg1::Cost& limit)
      : name_(argument_name(path)), limit_(limit) {
    if (LoweringRule::applies_to(path)) lowering_.emplace(path, index);
  }

  JudgedFile judge(const File& file) && {
    try {
      judge_text(file);
    } catch (const Refusal& refusal) {
      add(unreadable(refusal.detail()));
    }
    return std::move(judged_);
  }

 private:
  void judge_text(const File& file) {
    refuse_foreign_file(file);
    if (file.kind() != FileKind::json) {
      throw Refusal("it is no vector file, which has one JSON object on each line");
    }
    const json::Text text = json::decoded(file.blob);
    judge_lines(text.utf8);
    if (text.encoding != json::Encoding::utf8) {
      layout_faults_.emplace("the file has a byte-order mark; save it as plain UTF-8", 1);
    }
    // The form of stage vectors is as far outside this program as their meaning.
    if (judged_.counts.skipped == judged_.counts.total()) layout_faults_.clear();
    for (const auto& [fault, line] : layout_faults_) add(not_canonical(fault), line);
    if (!lowering_) return;
    for (Finding& missing : lowering_->finish()) add(std::move(missing));
  }

  void judge_lines(std::string_view rest) {
    if (const auto first = rest.substr(0, rest.find_first_of("\r\n"));
        first == "{" || first.starts_with('[')) {
      throw Refusal("it is a list or is indented; a vector file has one JSON object on each line");
    }
    for (std::size_t number = 1; !rest.empty(); ++number) {
      const std::size_t end = rest.find('\n');
      std::string_view line = rest.substr(0, end);
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      if (end == std::string_view::npos) {
        layout_faults_.emplace("the last line is not ended by LF", number);
      }
      if (line.ends_with('\r')) {
        layout_faults_.emplace(
            "lines end in CR LF; if Git did that, mark *.jsonl as -text in .gitattributes", number);
        line.remove_suffix(1);
      }
      if (line.find_first_not_of(" \t") == std::string_view::npos) {
        layout_faults_.emplace("the file has an empty line", number);
      } else {
        judge_line(line, number);
      }
    }
  }

  void judge_line(std::string_view line, std::size_t number) {
    std::string id = fmt::format("line {}", number);
    std::vector<Finding> findings;
    try {
      const json::Document document(line);
      if (is_stage(document.root())) {
        ++judged_.counts.skipped;
        return;
      }
      id = document.root().at("id").string();
      examine(document, id, findings);
    } catch (Refusal& refusal) {
      // The reader saw one line alone, so it calls every line the first.
      if (refusal.position) refusal.position->line = number;
      findings.push_back(unreadable(refusal.detail()));
    }
    count(findings);
    for (Finding& finding : findings) {
      finding.message = fmt::format("{}: {}", report::shortened(id, 200), finding.message);
      finding.subject = fmt::format("{}:{}", name_, number);
      add(std::move(finding), number);
    }
  }

  void examine(const json::Document& line, std::string_view id, std::vector<Finding>& findings) {
    const std::vector<std::uint8_t> graph = graph_of(line.root());
    if (const auto fault = canonical_fault(line)) {
      findings.push_back(not_canonical("the line is not canonical: " + *fault));
    }
    if (lowering_) {
      if (auto finding = lowering_->judge(id, graph)) findings.push_back(std::move(*finding));
    }
    judge_vector(line.root(), graph, limit_, findings);
  }

  void count(const std::vector<Finding>& findings) {
    if (findings.empty()) {
      ++judged_.counts.passed;
    } else if (std::ranges::count(findings, Outcome::fails, &Finding::outcome) != 0) {
      ++judged_.counts.failed;
    } else {
      ++judged_.counts.unjudged;
    }
  }

  void add(Finding finding, std::optional<std::size_t> line = {}) {
    finding.file = name_;
    finding.line = line;
    judged_.findings.push_back(std::move(finding));
  }

  std::string name_;
  whg1::Cost limit_;
  std::optional<LoweringRule> lowering_;
  // Each is reported once, at its first line.
  std::map<std::string, std::size_t> layout_faults_;
  JudgedFile judged_;
};

}  // namespace

JudgedFile judge_vector_file(const Path& path, const File& file, const JudgedIndex* index,
                             const whg1::Cost& limit) {
  return FileJudge(path, index, limit).judge(file);
}

}  // namespace wai::certifier::conformance
