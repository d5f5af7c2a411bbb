#include "certifier/check/base.hpp"

#include <fmt/format.h>

#include "certifier/certificate/certificate.hpp"
#include "certifier/check/moves.hpp"
#include "certifier/check/revision.hpp"
#include "certifier/diff/diff.hpp"
#include "certifier/system/platform.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

using report::Finding;
using report::Outcome;

std::string best_profile(const Side* side) {
  if (side == nullptr) return "-";
  if (!side->certificate) return "?";
  const auto best = verdict_of(*side->certificate).best();
  return std::string(best ? name_of(*best) : "neither");
}

class Comparer {
 public:
  Comparer(const Path& top, const Gate& gate, SinceBase& result)
      : base_(top, gate.options.base.value()),
        gate_(gate),
        revision_(report::shortened(gate.options.base.value())),
        result_(result) {}

  void compare(std::span<const Pair* const> pairs) {
    for (const Pair* pair : pairs) add_current(*pair);
    read_old();
    std::vector<Side*> gone;
    std::vector<Side*> unmatched;
    for (Side& side : current_) {
      if (const auto old = old_.find(side.place); old != old_.end()) old->second.join(side);
      if (side.certificate) unmatched.push_back(&side);
    }
    for (auto& [place, old] : old_) gone.push_back(&old);
    follow_moves(gone, unmatched);
    for (const Side& side : current_) judge(side);
    for (const auto& [place, old] : old_) {
      if (old.counterpart == nullptr && old.certificate && gate_.policies.is_inside(place))
        add_removed(old);
    }
    compare_policies();
    compare_targets();
  }

 private:
  // Where this file was at the base revision, or else where it is.
  Path old_place(const Path& path) const {
    return base_.find(named_place_of(path)).value_or(real_path(path));
  }

  // A model that has no certificate, or one of another name, may have had the one that it asks for.
  void add_current(const Pair& pair) {
    Side& side = current_.emplace_back(
        Side{.place = pair.certificate ? old_place(pair.certificate->where.path) : Path(),
             .pair = &pair,
             .model_stayed = base_.files().contains(old_place(pair.where().path))});
    if (const auto name = pair.model ? pair.model->certificate_name() : std::nullopt) {
      const Path asked = pair.where().path.parent_path() / *name;
      if (!pair.certificate || (!is_there(asked) && base_.files().contains(old_place(asked))))
        side.place = old_place(asked);
    }
    if (pair.model && pair.model->recomputed)
      side.certificate =
          pair.model->recomputed->certificate_in(pair.equal_in.value_or(Listing::space));
    if (!pair.model && !pair.certificate->refusal) read(pair.certificate->file, side);
  }

  static const File& present(const File& file) {
    if (!file.blob) throw Refusal("this clone lacks its content");
    return file;
  }

  static void read(const File& file, Side& side) try {
    side.certificate = read_consistent(recognised_as(FileKind::certificate, present(file)));
  } catch (const Refusal& refusal) {
    side.fault = refusal.detail();
  }

  // A certificate may have any name, so a JSON file that has gone may have been one.
  void read_old() {
    for (const Side& side : current_) {
      if (base_.files().contains(side.place)) old_.emplace(side.place, Side{side.place});
    }
    for (const auto& [place, object] : base_.files()) {
      const FileKind kind = kind_by_name(place.filename().native());
      if (place.extension() == ".json" &&
          (kind == FileKind::certificate || kind == FileKind::other) && !is_there(place) &&
          !gate_.policies.excludes(place))
        old_.emplace(place, Side{place});
    }
    std::vector<Path> places;
    for (const auto& [place, old] : old_) places.push_back(place);
    const std::vector<File> files = base_.read(places);
    for_each_in_parallel(files.size(), [&](std::size_t i) { read(files[i], old_.at(places[i])); });
  }

  void add_row(const std::string& name, const Side* old, const Side* now, std::string change) {
    result_.table.rows.push_back({name, best_profile(old), best_profile(now), std::move(change)});
  }

  void add(const Side& side, Finding finding) {
    finding.subject = side.pair->subject();
    finding.file = argument_name(side.pair->where().path);
    result_.findings.push_back(std::move(finding));
  }

  void judge(const Side& now) {
    const Side* old = now.counterpart;
    if (!now.certificate) return;
    if (old == nullptr) {
      add(now, {.rule = diff::rules::added,
                .outcome = Outcome::holds,
                .message = "it is new since " + revision_,
                .is_detail = true});
      return add_row(now.pair->subject(), nullptr, &now, "added");
    }
    std::string move;
    if (old->place != now.place) {
      move = fmt::format("moved, with its certificate, from {}", shown_path(old->place));
      add(now, {.rule = rules::moved,
                .outcome = Outcome::holds,
                .message = fmt::format("its certificate at {} is taken to be {}", revision_,
                                       shown_path(old->place)),
                .is_detail = true});
    }
    if (old->certificate && canonical_text(*old->certificate) == canonical_text(*now.certificate)) {
      if (!move.empty()) add_row(now.pair->subject(), old, &now, move);
      return;
    }
    const report::Verdict verdict = verdict_of(*now.certificate);
    const Policies::Matched* sign_off =
        now.pair->model
            ? Requirements(*now.pair->model, gate_.options, gate_.policies).met_by(verdict)
            : nullptr;
    std::vector<Finding> findings =
        old->certificate
            ? diff::changes_between(*old->certificate, *now.certificate).findings
            : std::vector{Finding{.rule = rules::base,
                                  .outcome = verdict.unmet(bounds::Profile::acc32)
                                                 ? Outcome::undetermined
                                                 : Outcome::holds,
                                  .message = fmt::format("its certificate at {} cannot be read: {}",
                                                         revision_, old->fault)}};
    Finding& first = findings.front();
    if (first.outcome != Outcome::holds && sign_off != nullptr) {
      first.outcome = Outcome::holds;
      first.is_condition = true;
      first.message +=
          fmt::format("; signed off by {}, line {}", sign_off->policy.file, sign_off->entry.line);
    } else if (first.outcome != Outcome::holds && verdict.best() && now.pair->model) {
      first.remedy = fmt::format(
          "to accept that, give the model an entry with \"require\": \"acc64\" in {}", policy_name);
    }
    add_row(now.pair->subject(), old, &now, first.message + (move.empty() ? "" : "; " + move));
    for (Finding& finding : findings) {
      if (finding.rule != diff::rules::profile) add(now, std::move(finding));
    }
  }

  // A foreign file is no model without its certificate, but deleting that must not hide a loss.
  std::optional<Finding> loss_left_behind(const Side& old) const try {
    for (const Path& place : models_that_ask_for(old.place)) {
      if (!is_foreign(kind_by_name(place.filename().native())) || !is_there(place) ||
          gate_.policies.excludes(place))
        continue;
      const Model model(
          open_lone_file({place, gate_.files.read_model(shown_path(place))}, {}, gate_.files));
      Finding finding = diff::changes_between(*old.certificate, certify(model)).findings.front();
      finding.file = shown_path(place);
      finding.remedy = "to accept that, give the model a certificate again, and an entry in " +
                       std::string(policy_name);
      if (finding.outcome != Outcome::holds) return finding;
    }
    return std::nullopt;
  } catch (const Refusal&) {
    return std::nullopt;
  }

  void add_removed(const Side& old) {
    if (auto loss = loss_left_behind(old)) result_.findings.push_back(std::move(*loss));
    result_.findings.push_back(
        {.rule = diff::rules::removed,
         .outcome = Outcome::holds,
         .file = shown_path(old.place),
         .message = fmt::format(
             "this certificate has gone since {}, and its model is no longer checked", revision_),
         .is_condition = true});
    add_row(shown_path(old.place), &old, nullptr, "removed");
  }

  // A file went where its certificate did, or where the folder of one did.
  Successors successors() const {
    std::map<Path, Path> moves;
    for (const auto& [place, old] : old_) {
      if (old.counterpart == nullptr || old.counterpart->place == place) continue;
      moves.emplace(place.parent_path(), old.counterpart->place.parent_path());
      for (const Path& model : models_that_ask_for(place))
        moves.emplace(model, real_path(old.counterpart->pair->where().path));
    }
    Successors files;
    for (const auto& [place, object] : base_.files()) {
      std::optional<Path>& now = files[place];
      if (is_there(place)) now = place;
      for (Path above = place; !now && !moves.empty() && above.has_relative_path();
           above = above.parent_path()) {
        const auto move = moves.find(above);
        const Path there = move == moves.end()
                               ? Path()
                               : absolute_path(move->second / place.lexically_relative(above));
        if (is_there(there)) now = there;
      }
    }
    return files;
  }

  // No policy is an empty one.
  void compare_policies() {
    std::set<std::pair<Path, const Policy*>> couples;
    for (const Policies::Argument& argument : gate_.policies.arguments()) {
      if (gate_.options.no_policy || top_of_work_tree(argument.folder()) != base_.top()) continue;
      const std::vector<Path> places = gate_.options.policy
                                           ? std::vector{named_place_of(*gate_.options.policy)}
                                           : policy_places(argument.folder());
      const auto found = std::ranges::find_if(
          places, [&](const Path& one) { return base_.find(one).has_value(); });
      if (found != places.end() ||
          (argument.policy != nullptr &&
           is_under(argument.policy->folder.native(), base_.top().native())))
        couples.emplace(found == places.end() ? Path() : *found, argument.policy);
    }
    for (const auto& [place, policy] : couples) {
      const Policy now =
          policy != nullptr ? *policy : Policy{shown_path(place), place.parent_path()};
      std::vector<std::string> sentences;
      try {
        const Policy old =
            place.empty()
                ? Policy()
                : read_policy(present(base_.read(std::array{base_.find(place).value()}).front()),
                              place.parent_path());
        sentences = loosenings(old, now, successors());
      } catch (const Refusal& refusal) {
        sentences = {"it may ask less, because the old one cannot be read: " + refusal.detail()};
      }
      for (const std::string& sentence : sentences) {
        result_.findings.push_back(
            {.rule = rules::policy_loosened,
             .outcome = Outcome::holds,
             .file = now.file,
             .message = fmt::format("the policy asks less than at {}: {}", revision_, sentence),
             .is_condition = true});
      }
    }
  }

  // Whether the new one asks less, only its reader can tell. A checkout may change its line ends.
  void compare_targets() {
    const auto text_in = [](const File& file) {
      std::string text(file.blob ? file.blob->text() : "");
      std::erase(text, '\r');
      return text;
    };
    for (const auto& [name, target] : gate_.policies.targets()) {
      const auto then = name.starts_with('/') ? base_.find(named_place_of(name)) : std::nullopt;
      if (!then) continue;
      const File now = gate_.files.read(shown_path(name));
      if (text_in(base_.read(std::array{*then}).front()) == text_in(now)) continue;
      result_.findings.push_back(
          {.rule = rules::target_changed,
           .outcome = Outcome::holds,
           .file = now.name,
           .message = fmt::format("this target has changed since {}, so the policy may ask less",
                                  revision_),
           .is_condition = true});
    }
  }

  Revision base_;
  const Gate& gate_;
  std::string revision_;
  SinceBase& result_;

  std::map<Path, Side> old_;
  std::vector<Side> current_;
};

std::string summary_of(const SinceBase& since) {
  const auto& rows = since.table.rows;
  std::string summary = "no model changed";
  if (rows.size() == 1)
    summary =
        report::shortened(fmt::format("{} {}", rows.front().front(), rows.front().back()), 240);
  if (rows.size() > 1) summary = report::counted(rows.size(), "model") + " changed";
  if (rows.size() <= 1) return summary;
  if (const std::size_t removed = count_conditions(since.findings, diff::rules::removed))
    summary += fmt::format(", {} removed", removed);
  if (const std::size_t lost = count_conditions(since.findings, diff::rules::profile_lost))
    summary += fmt::format(", {} lost a profile with a sign-off", lost);

  return summary;
}

}  // namespace

SinceBase compare_with_base(std::span<const Pair> pairs, const Gate& gate) {
  const std::string revision = report::shortened(gate.options.base.value());
  SinceBase since{.table = {.title = "Changes since " + revision,
                            .columns = {{"model"}, {"met before"}, {"meets now"}, {"change"}},
                            .leads = true}};
  try {
    std::map<Path, std::vector<const Pair*>> by_top;
    for (const Policies::Argument& argument : gate.policies.arguments()) {
      const auto top = top_of_work_tree(argument.folder());
      if (!top)
        throw Refusal(argument_name(argument.path) +
                      " is in no Git repository; run the command in a clone");
      by_top[*top];
    }
    for (const Pair& pair : pairs) {
      const auto found = by_top.find(
          top_of_work_tree((pair.certificate ? pair.certificate->where : pair.where()).folder)
              .value_or(""));
      if (found != by_top.end()) {
        found->second.push_back(&pair);
        continue;
      }
      since.findings.push_back(
          {.rule = rules::base,
           .outcome = Outcome::undetermined,
           .subject = pair.subject(),
           .file = argument_name(pair.where().path),
           .message = fmt::format(
               "it lies in a submodule or outside the repository, so it cannot be compared with {}",
               revision),
           .remedy = "leave it out here with --exclude, and check it in a run of its own"});
    }
    for (const auto& [top, own] : by_top) Comparer(top, gate, since).compare(own);
  } catch (const Refusal& refusal) {
    return {{{.rule = rules::base,
              .outcome = Outcome::error,
              .subject = "--base " + revision,
              .file = gate.options.paths.front(),
              .message = refusal.message()}}};
  }
  std::ranges::stable_partition(since.table.rows,
                                [](const auto& row) { return row.at(1) != row.at(2); });
  since.summary = fmt::format("since {}: {}", revision, summary_of(since));
  return since;
}

}  // namespace wai::certifier
