#include "certifier/check/base.hpp"

#include <fmt/format.h>

#include "certifier/certificate/certificate.hpp"
#include "certifier/diff/diff.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

using report::Finding;
using report::Outcome;

// A certificate at the base revision, or a model or lone certificate of today.
struct Side {
  Path place;  // of the certificate
  std::optional<report::Certificate> certificate{};
  std::string fault{};  // why there is none
  const Pair* pair = nullptr;
  Side* counterpart = nullptr;

  // "decoder", of decoder.cert.json or decoder/cert.json.
  Path label() const {
    return place.filename() == "cert.json" ? place.parent_path().filename() : place.stem().stem();
  }
};

std::string shown(const Path& place) { return place.lexically_proximate(real_path("")); }

std::string best_profile(const Side* side) {
  if (side == nullptr) return "-";
  if (!side->certificate) return "?";
  const auto best = verdict_of(*side->certificate).best();
  return std::string(best ? name_of(*best) : "neither");
}

bool have_same_operators(const report::Certificate& old, const report::Certificate& now) {
  const auto name = [](const bounds::NodeBounds& node) { return node.info().name; };
  return old.lowering == now.lowering && old.capability == now.capability &&
         std::ranges::equal(old.roles, now.roles, [&](const auto& one, const auto& other) {
           return std::ranges::equal(one.graph->nodes, other.graph->nodes, {}, name, name);
         });
}

// The signs that a certificate which has gone was this model's, the strongest first.
using Kinship = std::array<bool, 4>;

class Comparer {
 public:
  Comparer(const Path& top, const Gate& gate, SinceBase& result)
      : repository_(top),
        gate_(gate),
        revision_(report::shortened(gate.options.base.value())),
        result_(result) {
    for (auto& [path, object] : repository_.files_at(gate.options.base.value()))
      objects_.emplace(top / path, std::move(object));
  }

  void compare(std::span<const Pair* const> pairs) {
    for (const Pair* pair : pairs) add_current(*pair);
    read_old();
    for (Side& side : current_) {
      if (const auto old = old_.find(side.place); old != old_.end()) join(old->second, side);
    }
    follow_moves();
    for (const Side& side : current_) judge(side);
    for (const auto& [place, old] : old_) {
      if (old.counterpart == nullptr && old.certificate && was_searched(place)) add_removed(old);
    }
    compare_policies();
  }

 private:
  static Path model_place(const Side& side) { return real_path(side.pair->where().path); }

  // A model that has no certificate, or one of another name, may have had the one that it asks for.
  void add_current(const Pair& pair) {
    Side& side = current_.emplace_back(
        Side{.place = real_path((pair.certificate ? pair.certificate->where : pair.where()).path),
             .pair = &pair});
    if (const auto name = pair.model ? pair.model->certificate_name() : std::nullopt) {
      const Path asked = Path(pair.where().folder) / *name;
      if (!pair.certificate || (objects_.contains(asked) && !is_there(asked))) side.place = asked;
    } else if (!pair.certificate) {
      side.place.clear();
    }
    if (pair.model && pair.model->recomputed)
      side.certificate =
          pair.model->recomputed->certificate_in(pair.equal_in.value_or(Listing::space));
    if (!pair.model && !pair.certificate->refusal) read(pair.certificate->file, side);
  }

  static void read(const File& file, Side& side) try {
    if (!file.blob) throw Refusal("this clone lacks its content");
    side.certificate = read_consistent(recognised_as(FileKind::certificate, file));
  } catch (const Refusal& refusal) {
    side.fault = refusal.detail();
  }

  // A certificate may have any name, so a JSON file that has gone may have been one.
  void read_old() {
    std::set<Path> places;
    for (const Side& side : current_) {
      if (objects_.contains(side.place)) places.insert(side.place);
    }
    for (const auto& [place, object] : objects_) {
      const FileKind kind = kind_by_name(place.filename().native());
      if (place.extension() == ".json" &&
          (kind == FileKind::certificate || kind == FileKind::other) && !is_there(place))
        places.insert(place);
    }
    std::vector<std::string> objects;
    for (const Path& place : places) objects.push_back(objects_.at(place));
    auto place = places.begin();
    for (const SharedBlob& blob : repository_.read(objects)) {
      read({shown(*place), blob}, old_.emplace(*place, Side{*place}).first->second);
      ++place;
    }
  }

  static void join(Side& old, Side& now) {
    old.counterpart = &now;
    now.counterpart = &old;
  }

  Kinship kinship(const Side& old, const Side& now) const {
    if (!old.certificate)
      return {false, kind_by_name(old.place.filename().native()) == FileKind::certificate &&
                         old.label() == now.label()};
    return {
        old.certificate->set_digest == now.certificate->set_digest, old.label() == now.label(),
        old.place.parent_path() == now.place.parent_path() && objects_.contains(model_place(now)),
        have_same_operators(*old.certificate, *now.certificate)};
  }

  // A wrong guess can only ask for a sign-off, and a missed one lets a loss through.
  void follow_moves() {
    std::vector<Side*> gone;
    for (auto& [place, old] : old_) {
      if (old.counterpart == nullptr) gone.push_back(&old);
    }
    for (std::size_t sign = 0; sign < Kinship().size(); ++sign) {
      for (Side& now : current_) {
        if (now.counterpart != nullptr || !now.certificate) continue;
        // Of several that are as likely, one that met more can only be stricter.
        const auto rank = [&](const Side* old) {
          return std::pair(kinship(*old, now), best_profile(old) == "acc32");
        };
        std::vector<Side*> likely;
        std::ranges::copy_if(gone, std::back_inserter(likely),
                             [&](const Side* old) { return kinship(*old, now).at(sign); });
        if (likely.empty()) continue;
        join(**std::ranges::max_element(likely, {}, rank), now);
        std::erase(gone, now.counterpart);
      }
    }
  }

  bool was_searched(const Path& place) const {
    return std::ranges::any_of(gate_.policies.arguments(), [&](const Policies::Argument& one) {
      return one.is_folder && is_under(place.native(), one.place.native());
    });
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
      move = fmt::format("moved, with its certificate, from {}", shown(old->place));
      add(now, {.rule = rules::moved,
                .outcome = Outcome::holds,
                .message = fmt::format("its certificate at {} is taken to be {}", revision_,
                                       shown(old->place)),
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

  void add_removed(const Side& old) {
    result_.findings.push_back(
        {.rule = diff::rules::removed,
         .outcome = Outcome::holds,
         .file = shown(old.place),
         .message = fmt::format(
             "this certificate has gone since {}, and its model is no longer checked", revision_),
         .is_condition = true});
    add_row(shown(old.place), &old, nullptr, "removed");
  }

  Successors successors() const {
    Successors files;
    for (const auto& [place, object] : objects_) {
      const auto name = FoundModel{.where = {{.name = place.filename()}}}.certificate_name();
      const auto old = name ? old_.find(place.parent_path() / *name) : old_.end();
      if (is_there(place)) {
        files.emplace(place, place);
      } else if (old != old_.end() && old->second.counterpart != nullptr) {
        files.emplace(place, model_place(*old->second.counterpart));
      } else {
        files.emplace(place, std::nullopt);
      }
    }
    return files;
  }

  // No policy is an empty one.
  void compare_policies() {
    std::set<std::pair<Path, const Policy*>> couples;
    for (const Policies::Argument& argument : gate_.policies.arguments()) {
      if (gate_.options.no_policy || top_of_work_tree(argument.folder()) != repository_.top())
        continue;
      const std::vector<Path> places = gate_.options.policy
                                           ? std::vector{real_path(*gate_.options.policy)}
                                           : policy_places(argument.folder());
      const auto found = std::ranges::find_if(places, [&](const Path& one) {
        return objects_.contains(one) || objects_.contains(real_path(one));
      });
      if (found != places.end() ||
          (argument.policy != nullptr &&
           is_under(argument.policy->folder.native(), repository_.top().native())))
        couples.emplace(found == places.end() ? Path() : *found, argument.policy);
    }
    for (const auto& [place, policy] : couples) {
      const Policy now = policy != nullptr ? *policy : Policy{shown(place), place.parent_path()};
      std::vector<std::string> sentences;
      try {
        sentences =
            loosenings(place.empty() ? Policy() : read_old_policy(place), now, successors());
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

  Policy read_old_policy(const Path& place) const {
    const SharedBlob blob =
        repository_.read({&objects_.at(objects_.contains(place) ? place : real_path(place)), 1})
            .front();
    if (!blob) throw Refusal("this clone lacks its content");
    return read_policy({shown(place), blob}, place.parent_path());
  }

  Repository repository_;
  const Gate& gate_;
  std::string revision_;
  SinceBase& result_;
  std::map<Path, std::string> objects_;  // by absolute path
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
  const auto count = [&](const report::Rule& rule) {
    return static_cast<std::size_t>(std::ranges::count_if(
        since.findings, [&](const Finding& one) { return one.rule == rule && one.is_condition; }));
  };
  if (rows.size() > 1 && count(diff::rules::removed) != 0)
    summary += fmt::format(", {} removed", count(diff::rules::removed));
  if (rows.size() > 1 && count(diff::rules::profile_lost) != 0)
    summary += fmt::format(", {} lost a profile with a sign-off", count(diff::rules::profile_lost));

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
