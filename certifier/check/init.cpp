// How a repository starts: its certificates, its policy and its .gitattributes.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "certifier/check/gate.hpp"
#include "report/json_writer.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

// Git must leave the line ends of these alone.
constexpr auto usual_patterns = std::to_array<std::string_view>(
    {"int_synth.json", "norm.json", "hs_y.json", "hs_uv.json", "cert.json", "*.cert.json",
     "**/ops-conformance/**", "*.whg1", "*.whm", "*.wam", "*.wmb", "*.tflite", "*.onnx"});

// Adds to `paths` those that can be imported whole, and gives a sentence on each.
std::vector<std::string> take_in_foreign_models(const Inventory& inventory,
                                                std::vector<Path>& paths, Files& files) {
  std::vector<std::string> lines;
  for (const FoundModel& partner : inventory.possible_partners) {
    const FoundFile& found = partner.where;
    std::string verdict = "is taken in";
    try {
      const Model model(open_lone_file(
          {found.path, recognised_as(partner.kind, files.read_model(found.path))}, {}, files));
      if (model.omissions().has_cut())
        throw Refusal(fmt::format(
            "{} cannot be imported. To take in the rest, give it an entry with \"leave_out\" in {}",
            cut_types(model.omissions()), policy_name));
      paths.push_back(found.path);
    } catch (const Refusal& refusal) {
      verdict = "is passed over: " + refusal.detail();
    }
    lines.push_back(fmt::format("{} {}.", found.path.string(), verdict));
  }

  return lines;
}

// By path. The sets of an index have no path of their own, so each is named by a member that no
// other model has. A `require` of acc64 for the whole index would sign off the loss of acc32 in any
// of them.
std::map<std::string, std::optional<bounds::Profile>> profiles_to_require(
    std::span<const FoundModel* const> models, const Path& folder) {
  std::map<Path, std::size_t> uses;
  for (const FoundModel* model : models) {
    for (const Path& file : model->files()) ++uses[real_path(file)];
  }
  std::map<std::string, std::optional<bounds::Profile>> profiles;
  for (const FoundModel* model : models) {
    const auto name = [&](const Path& file) {
      return absolute_path(file).lexically_relative(absolute_path(folder));
    };
    const std::vector<Path> files = model->files();
    const Path& own = files.at(model->kind == FileKind::index ? 1 : 0);
    profiles[name(files.front())];
    if (model->kind != FileKind::index || (uses[real_path(own)] == 1 && *name(own).begin() != ".."))
      profiles[name(own)] = model->recomputed->verdict.best().value_or(bounds::Profile::acc64);
  }
  return profiles;
}

// A clone does not have a model that Git ignores.
std::string policy_text(std::span<const Pair> pairs, const Path& folder,
                        std::vector<std::string>& notes) {
  std::vector<Path> places;
  for (const Pair& pair : pairs) places.push_back(pair.where().place());
  const std::set<Path> ignored = ignored_by_git(places);
  std::vector<const FoundModel*> models;
  for (const Pair& pair : pairs) {
    if (!pair.model || !pair.model->recomputed) continue;
    if (ignored.contains(pair.where().place())) {
      notes.push_back(pair.subject() + " has no entry in the policy, because Git ignores it");
    } else {
      models.push_back(pair.model);
    }
  }
  std::vector<std::string> entries;
  for (const auto& [path, profile] : profiles_to_require(models, folder)) {
    std::string quoted;
    // A policy reads a backslash as '/'.
    report::JsonWriter(quoted).string(report::valid_utf8(report::replaced(path, "\\", "?")));
    entries.push_back(
        fmt::format(R"(    {{"path": {}{}}})", quoted,
                    profile ? fmt::format(R"(, "require": "{}")", name_of(*profile)) : ""));
  }
  return fmt::format("{{\n  \"models\": [\n{}\n  ]\n}}\n", fmt::join(entries, ",\n"));
}

std::vector<std::string> attribute_patterns(std::span<const Pair> pairs, const Path& folder) {
  std::set<std::string> others;
  for (const Pair& pair : pairs) {
    std::vector<Path> files =
        pair.model ? pair.model->files(FoundModel::Parts::all) : std::vector<Path>();
    // A set.json is in no digest.
    if (pair.model && pair.model->entry) files.erase(files.begin());
    if (pair.certificate) files.push_back(pair.certificate->where.path);
    for (const Path& file : files) {
      std::string path = absolute_path(file).lexically_relative(absolute_path(folder));
      if (path.starts_with("../") || std::ranges::any_of(usual_patterns, [&](auto glob) {
            return is_excluded_by(glob, path);
          }))
        continue;
      std::ranges::replace_if(
          path,
          [](char c) { return c == '[' || c == '\\' || static_cast<unsigned char>(c) <= ' '; },
          '?');
      others.insert('/' + path);
    }
  }
  std::vector<std::string> patterns(usual_patterns.begin(), usual_patterns.end());
  patterns.insert(patterns.end(), others.begin(), others.end());
  return patterns;
}

// Gives how many lines it adds.
std::size_t extend_attributes(std::string& text, std::span<const std::string> patterns) {
  std::set<std::string, std::less<>> present;
  for (const auto part : std::views::split(text, '\n')) {
    const std::string_view line(part.begin(), part.end());
    const std::size_t end = std::min(line.find_first_of(" \t"), line.size());
    if (line.find("-text", end) != line.npos || line.find("binary", end) != line.npos) {
      present.emplace(line.substr(0, end));
    } else if (line.starts_with('*') && line.find("text", end) != line.npos) {
      // A later line wins, so "* text=auto" undoes those before it.
      std::erase_if(present, [&](const std::string& one) {
        return is_excluded_by(line.substr(0, end), one);
      });
    }
  }
  const std::string line_end = text.find("\r\n") == std::string::npos ? "\n" : "\r\n";
  std::size_t added = 0;
  for (const std::string& pattern : patterns) {
    if (present.contains(pattern)) continue;
    text += fmt::format("{}{} -text{}", text.empty() || text.ends_with('\n') ? "" : line_end,
                        pattern, line_end);
    ++added;
  }
  return added;
}

void write_own_files(std::span<const Pair> pairs, const Policies& policies, const Path& folder,
                     Files& files, std::vector<std::string>& written) {
  const auto shown = [&](std::string_view name) {
    return (folder / name).lexically_normal().string();
  };
  if (const Policy* policy = policies.arguments().front().policy) {
    written.push_back(policy->file + " is there already, and was left as it is");
  } else {
    files.write_inside(folder, policy_name, content_of(policy_text(pairs, folder, written)),
                       Files::MayReplace::nothing);
    written.push_back("wrote " + shown(policy_name));
  }
  constexpr std::string_view attributes = ".gitattributes";
  std::string text(is_there(folder / attributes) ? files.read(folder / attributes).blob->text()
                                                 : "");
  if (const std::size_t added = extend_attributes(text, attribute_patterns(pairs, folder))) {
    files.write_inside(folder, attributes, content_of(text), Files::MayReplace::no_model);
    written.push_back(
        fmt::format("added {} to {}", report::counted(added, "line"), shown(attributes)));
  }
}

}  // namespace

report::Report init(const CheckOptions& options, Files& files) {
  const Path& folder = options.paths.front();
  if (std::error_code error; !is_directory(folder, error))
    throw Refusal("it is no folder, and init needs one").in_file(folder.string());
  CheckOptions with_foreign = options;
  const std::vector<std::string> foreign = take_in_foreign_models(
      take_inventory(options, Policies(options, files), files), with_foreign.paths, files);

  const Policies policies(with_foreign, files);
  Inventory inventory = take_inventory(with_foreign, policies, files);
  Examiner examiner(with_foreign, files);
  const std::vector<Pair> pairs = pair_up(inventory, examiner);
  Updates updates =
      update(inventory, pairs, {with_foreign, policies, examiner, files}, Writing::what_is_missing);
  const bool has_model = std::ranges::any_of(
      pairs, [](const Pair& pair) { return pair.model && pair.model->recomputed; });
  if (has_model) write_own_files(pairs, policies, folder, files, updates.changes);

  report::Report report = check(options, files);
  report.command = "init";
  append(report.findings, std::move(updates.refused));
  report.headline =
      fmt::format("{}; the check now gives: {}",
                  has_model ? "The gate is set up" : "No model was found, so nothing was written",
                  report.headline);
  report.add_notes("Written", std::move(updates.changes));
  report.add_notes("Foreign models", foreign);
  const std::string path = report::shell_word(
      place_of(folder)
          .lexically_relative(top_of_work_tree(place_of(folder)).value_or(real_path("")))
          .string());
  if (has_model) {
    report.add_notes("Commit those files, and add this step to your CI",
                     {fmt::format("wai-certify check {}", path),
                      fmt::format("For a pull request, name the branch that it goes into: "
                                  "wai-certify check {} --base origin/main",
                                  path)});
  }
  return report;
}

}  // namespace wai::certifier
