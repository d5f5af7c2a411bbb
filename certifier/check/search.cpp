// The findings about the search itself: what it could not look into, and what it came to.
#include <fmt/format.h>

#include "certifier/check/gate.hpp"
#include "report/printable.hpp"

namespace wai::certifier {

using report::Finding;
using report::Outcome;

std::vector<Finding> judge_search(const Inventory& inventory) {
  std::vector<Finding> findings;
  for (const auto& [where, refusal] : inventory.out_of_sight) {
    findings.push_back(
        {.rule = rules::unreadable,
         .outcome = Outcome::undetermined,
         .file = where.path.string(),
         .message = refusal.detail() + ", so a model may be missing from this report",
         .remedy = "mend it, have Git ignore it, or " + advice_to_exclude(where.path)});
  }
  for (const Path& path : inventory.empty_paths) {
    findings.push_back(
        {.rule = rules::nothing_to_check,
         .outcome = Outcome::error,
         .file = argument_name(path),
         .message = "it holds no model and no certificate, so nothing was verified",
         .remedy =
             inventory.possible_partners.empty()
                 ? fmt::format("name the folder that holds them; dot folders and whatever is "
                               "excluded{} are left out",
                               inventory.staging ? " or not staged" : "")
                 : "a .tflite or .onnx file counts only once it has a certificate; to write one: "
                   "wai-certify check " +
                       report::shell_word(inventory.possible_partners.front().where.path.string()) +
                       " --update"});
  }
  for (const FoundFile& stray : inventory.strays) {
    findings.push_back(
        {.rule = rules::missing_certificate,
         .outcome = Outcome::undetermined,
         .file = stray.path.string(),
         .message = "it is a network that no set.json names, so nothing was verified of it",
         .remedy =
             "name it in a set.json, give --capability, or " + advice_to_exclude(stray.path)});
  }
  return findings;
}

std::vector<Finding> judge_staging(const Staging& staging, std::span<const Pair> pairs,
                                   const Policies& policies) {
  std::set<Path> used;
  for (const Policy& policy : policies.all()) {
    used.insert(real_path(policy.file));
    for (const PolicyEntry& entry : policy.entries) {
      for (const std::string& target : entry.targets) {
        if (Path(target).is_absolute()) used.insert(real_path(target));
      }
    }
  }
  for (const Pair& pair : pairs) {
    if (pair.certificate) used.insert(real_path(pair.certificate->where.path));
    if (!pair.model) continue;
    for (const Path& file : pair.model->files(FoundModel::Parts::all)) used.insert(real_path(file));
  }
  std::vector<Path> files;
  std::ranges::copy_if(used, std::back_inserter(files), is_there);
  // The commit would hold these although the search cannot see them.
  for (const Path& file : staging.missing()) {
    const std::string name = file.filename();
    const bool is_ours = name == "index.json" ||
                         (kind_by_name(name) != FileKind::other && !is_foreign(kind_by_name(name)));
    if ((name == policy_name || (is_ours && policies.is_inside(file))) && !policies.excludes(file))
      files.push_back(file);
  }
  const std::vector<Staging::State> states = staging.states_of(files);
  std::vector<Finding> findings;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const bool is_untracked = states[i] == Staging::State::untracked;
    if (!is_untracked && states[i] != Staging::State::changed_since) continue;
    const std::string file = shown_path(files[i]);
    findings.push_back(
        {.rule = rules::unstaged,
         .outcome = is_untracked ? Outcome::fails : Outcome::undetermined,
         .file = file,
         .message = is_untracked ? "the check needs this file, and the commit would not hold it"
                                 : "it has changes that are not staged, so the commit would not "
                                   "hold what was checked",
         .remedy = "to stage it: git add -- " + report::shell_word(file)});
  }
  return findings;
}

}  // namespace wai::certifier
