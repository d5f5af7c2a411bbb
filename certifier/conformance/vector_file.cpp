#include "certifier/conformance/vector_file.hpp"

#include <fmt/format.h>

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
  return !vector.find("graph") && (vector.find("op") || vector.find("in"));
}

class FileJudge {
 public:
  FileJudge(const Path& path, const JudgedIndex* index, const Options& options,
            std::size_t kept_bytes)
      : name_(argument_name(path)), options_(options), kept_bytes_(kept_bytes) {
    if (LoweringRule::applies_to(path)) lowering_.emplace(path, index);
  }

  JudgedFile judge(const File& file) && {
    try {
      judge_text(file);
    } catch (const Refusal& refusal) {
      add(unreadable(refusal.detail()));
      why_not_written_ = "it cannot be read";
    }
    if (why_not_written_) {
      judged_.answered = *why_not_written_;
    } else if (options_.write_to) {
      judged_.answered = Blob::copy_of(bytes_of(answered_));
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
    // What is skipped is not judged for its form either.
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
      if (options_.skip_stage && is_stage(document.root())) {
        ++judged_.counts.skipped;
        return leave_unwritten(number, "was skipped");
      }
      id = document.root().at("id").string();
      using enum VectorLine::Answers;
      const bool is_wanted = options_.write_to && !why_not_written_;
      VectorLine vector(document, is_wanted ? kept : dropped);
      examine(vector, id, findings);
      if (is_wanted) keep(vector.answered(), number);
    } catch (Refusal& refusal) {
      // The reader saw one line alone, so it calls every line the first.
      if (refusal.position) refusal.position->line = number;
      findings.push_back(unreadable(refusal.detail()));
      leave_unwritten(number, "cannot be judged");
    }
    count(findings);
    for (Finding& finding : findings) {
      finding.message = fmt::format("{}: {}", report::shortened(id, 200), finding.message);
      finding.subject = fmt::format("{}:{}", name_, number);
      add(std::move(finding), number);
    }
  }

  void examine(VectorLine& line, std::string_view id, std::vector<Finding>& findings) {
    if (is_stage(line.root())) {
      judge_stage_vector(line, options_.limit, findings);
    } else {
      const std::vector<std::uint8_t> graph = line.bytes_of(line.root().at("graph"));
      if (lowering_) {
        if (auto finding = lowering_->judge(id, graph)) findings.push_back(std::move(*finding));
      }
      judge_graph_vector(line, graph, options_.limit, findings);
    }
    if (const auto fault = line.canonical_fault())
      findings.insert(findings.begin(), not_canonical("the line is not canonical: " + *fault));
  }

  void keep(const std::optional<std::string>& line, std::size_t number) {
    if (!line) {
      leave_unwritten(number, "has a control character or a fraction, which canonical JSON lacks");
    } else if (kept_bytes_ + answered_.size() + line->size() > options_.limit.peak_bytes) {
      leave_unwritten(number, "would make all that is written larger than --max-memory");
    } else {
      answered_.append(*line) += '\n';
    }
  }

  void leave_unwritten(std::size_t number, std::string_view reason) {
    if (!why_not_written_) why_not_written_ = fmt::format("line {} {}", number, reason);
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
  const Options& options_;
  std::size_t kept_bytes_;
  std::optional<LoweringRule> lowering_;
  // Each is reported once, at its first line.
  std::map<std::string, std::size_t> layout_faults_;
  std::string answered_;
  std::optional<std::string> why_not_written_;
  JudgedFile judged_;
};

}  // namespace

JudgedFile judge_vector_file(const Path& path, const File& file, const JudgedIndex* index,
                             const Options& options, std::size_t kept_bytes) {
  return FileJudge(path, index, options, kept_bytes).judge(file);
}

}  // namespace wai::certifier::conformance
