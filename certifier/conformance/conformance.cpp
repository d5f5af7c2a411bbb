#include "certifier/conformance/conformance.hpp"

#include <fmt/format.h>

#include <set>

#include "certifier/conformance/vector_file.hpp"
#include "certifier/conformance/written_folder.hpp"
#include "certifier/disk/walk.hpp"
#include "certifier/set/ignored.hpp"
#include "report/printable.hpp"

namespace wai::certifier::conformance {
namespace {

using report::counted;
using report::Finding;
using report::Outcome;

// Every *.jsonl below the folder, dot files and folders aside, in order.
std::vector<Path> vector_files_in(const Path& folder) {
  const Walk all = walk(folder, Depth::all_below);
  if (!all.unreadable_folders.empty()) throw Refusal(all.unreadable_folders.front().second);
  std::vector<Path> found;
  for (const FoundPath& file : all.files) {
    if (!file.name.starts_with('.') && file.name.ends_with(".jsonl"))
      found.push_back(folder == "." ? folder / file.path : file.path);
  }
  std::ranges::sort(found);
  return found;
}

class Judge {
 public:
  Judge(const Options& options, Files& files)
      : options_(options), files_(files), root_{options.root} {}

  void add_path(const Path& path) try {
    if (std::error_code error; path != "-" && is_directory(path, error)) {
      root_.add_searched(path);
      add_folder(is_there(path / "ops-conformance") ? path / "ops-conformance" : path);
    } else if (path.filename() == "index.json") {
      add_index(path);
    } else if (auto answered = add_file(path, files_.read_argument(path))) {
      written_.add(path == "-" ? "vectors.jsonl" : path.filename(), argument_name(path), answered);
    }
  } catch (const Refusal& refusal) {
    add_error(refusal.in_file(path.string()));
  }

  report::Report finish() && {
    if (findings_.empty()) {
      findings_.push_back({.rule = input_rule,
                           .outcome = Outcome::error,
                           .subject = "conformance",
                           .message = all_.skipped == 0
                                          ? "nothing was judged: there is no vector"
                                          : "nothing was judged: there are only stage vectors, and "
                                            "--skip-stage was given"});
    }
    report::Report report{.command = "conformance", .findings = std::move(findings_)};
    report.headline = fmt::format("{}: {}", name_of(report.outcome()), summary());
    if (options_.write_to) std::move(written_).write(*options_.write_to, files_, report);
    if (report.outcome() != Outcome::holds)
      report.headline += "; " + worst_in_brief(report.findings);
    if (!table_.rows.empty()) report.sections.push_back(std::move(table_));
    report.add_notes(ignored_title, std::move(notes_));
    return report;
  }

 private:
  void add_folder(const Path& folder) {
    const std::vector<Path> paths = vector_files_in(folder);
    bool has_index = false;
    for (const Path& index : {folder / "certificates" / "index.json", folder / "index.json"}) {
      if (!is_there(index)) continue;
      has_index = true;
      add_index(index);
    }
    if (paths.empty() && !has_index) {
      throw Refusal("the folder holds no *.jsonl and no certificates/index.json");
    }
    for (const Path& path : paths) {
      try {
        if (auto answered = add_file(path, files_.read(path)))
          written_.add(path.lexically_relative(folder), path, answered);
      } catch (const Refusal& refusal) {
        add_error(refusal);
        written_.leave_out(path, "it cannot be read");
      }
    }
  }

  const JudgedIndex& index_at(const Path& path) {
    const auto [entry, is_new] = indexes_.try_emplace(real_path(path));
    if (is_new) entry->second = judge_index(path, root_, options_, files_);
    return entry->second;
  }

  void add_index(const Path& path) {
    if (!reported_indexes_.insert(real_path(path)).second) return;
    const JudgedIndex& index = index_at(path);
    findings_.insert(findings_.end(), index.findings.begin(), index.findings.end());
    append(notes_, index.notes);
    sets_ += index.sets;
    sets_that_hold_ += index.sets_that_hold;
    for (const auto& [named, graph] : index.graphs) written_.add_role_graph(named, path, graph);
    for (const std::string& set : index.sets_without_graphs)
      written_.leave_out(fmt::format("the graphs of set {}", set),
                         "its entry has an error, or does not name a .whg1 file for each role");
  }

  // Gives the file with its answers, if that is to be written.
  SharedBlob add_file(const Path& path, const File& file) {
    // One file may have a link named lower_*, and so a further rule to meet.
    const auto [answered, is_new] = answered_.try_emplace(real_path(path) / path.filename());
    if (!is_new) return answered->second;

    const Path index = (path.parent_path() / "../certificates/index.json").lexically_normal();
    const bool needs_index = LoweringRule::applies_to(path) && is_there(index);
    JudgedFile judged = judge_vector_file(path, file, needs_index ? &index_at(index) : nullptr,
                                          options_, written_.bytes());
    if (judged.findings.empty() && judged.counts.passed != 0) {
      judged.findings.push_back({.rule = vectors_rule,
                                 .outcome = Outcome::holds,
                                 .file = argument_name(path),
                                 .message = counted(judged.counts.passed, "vector") + " passed"});
    }
    std::ranges::move(judged.findings, std::back_inserter(findings_));
    add_counts(argument_name(path), judged.counts);
    if (const auto* reason = std::get_if<std::string>(&judged.answered)) {
      written_.leave_out(argument_name(path), *reason);
      return nullptr;
    }
    return answered->second = std::get<SharedBlob>(judged.answered);
  }

  void add_counts(const std::string& name, const Counts& counts) {
    std::vector<std::string>& row = table_.rows.emplace_back(1, name);
    for (const std::size_t count :
         {counts.total(), counts.passed, counts.failed, counts.unjudged, counts.skipped}) {
      row.push_back(std::to_string(count));
    }
    all_ = {all_.passed + counts.passed, all_.failed + counts.failed,
            all_.unjudged + counts.unjudged, all_.skipped + counts.skipped};
  }

  void add_error(const Refusal& refusal) {
    findings_.push_back(report::finding_of(refusal, input_rule));
  }

  std::string summary() const {
    std::string text = fmt::format("{} of {} passed", all_.passed, counted(all_.total(), "vector"));
    if (all_.failed != 0) text += fmt::format(", {} failed", all_.failed);
    if (all_.unjudged != 0) text += fmt::format(", {} not judged", all_.unjudged);
    if (all_.skipped != 0)
      text += fmt::format(", {} skipped", counted(all_.skipped, "stage vector"));
    if (sets_ != 0) {
      text += fmt::format("; digests and graphs hold for {} of {}", sets_that_hold_,
                          counted(sets_, "indexed set"));
    }
    return text;
  }

  static constexpr auto number = report::Column::Kind::number;

  const Options& options_;
  Files& files_;
  RootChoice root_;
  std::map<Path, JudgedIndex> indexes_;
  std::set<Path> reported_indexes_;
  std::map<Path, SharedBlob> answered_;  // of each vector file that is in the report
  WrittenFolder written_;
  std::vector<Finding> findings_;
  std::vector<std::string> notes_;
  report::Section table_{.title = "Vectors by file",
                         .columns = {{"File"},
                                     {"Vectors", number},
                                     {"Passed", number},
                                     {"Failed", number},
                                     {"Not judged", number},
                                     {"Skipped", number}}};
  Counts all_;
  std::size_t sets_ = 0;
  std::size_t sets_that_hold_ = 0;
};

}  // namespace

report::Report judge(std::span<const std::string> paths, const Options& options, Files& files) {
  Judge all(options, files);
  for (const std::string& path : paths) all.add_path(path);
  return std::move(all).finish();
}

}  // namespace wai::certifier::conformance
