#include <fmt/format.h>

#include "certifier/check/gate.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

using report::shell_word;

// So that a name that starts with '-' is not taken for a flag.
std::string path_word(const Path& path) {
  const std::string text = path.string();
  return shell_word(text.size() > 1 && text.starts_with('-') ? "./" + text : text);
}

// A file must not be taken for a built-in name.
std::string target_word(const std::string& target) {
  if (!target.starts_with('/')) return target;
  const Path shown = shown_path(target);
  return path_word(shown.has_parent_path() || shown.has_extension() ? shown : "." / shown);
}

std::string if_not_ours(const FoundFile& where) {
  if (where.scope == Scope::required)
    return fmt::format(
        "an entry of the policy matches it; if it is no model, narrow that entry's path, or {}",
        advice_to_exclude(where.path));
  return where.scope == Scope::searched
             ? "if it is another tool's file, " + advice_to_exclude(where.path)
             : "";
}

}  // namespace

std::string advice_to_exclude(const Path& path) {
  // A bare name would match in every folder.
  std::string glob = path.lexically_normal().has_parent_path() ? "" : "/";
  for (const char c : path.lexically_normal().string()) {
    if (std::string_view("*?[\\").find(c) != std::string_view::npos) glob += '\\';
    glob += c;
  }
  return fmt::format("leave it out with --exclude {}, or with \"exclude\" in {}", shell_word(glob),
                     policy_name);
}

// The options that bear on how the model is opened.
std::string Remedies::model_options() const {
  std::string words = options_.root ? " --root " + path_word(*options_.root) : "";
  if (options_.capability && !pair_.model->entry)
    words += " --capability " + shell_word(*options_.capability);
  return words;
}

std::string Remedies::model_words() const {
  const FoundModel& model = *pair_.model;
  return (model.kind == FileKind::index ? "MODEL" : path_word(model.where.path)) + model_options();
}

// The PATHs that led here, with every option that bears on what is found and paired.
std::string Remedies::update_command() const {
  const FoundModel& model = *pair_.model;
  const FoundCertificate* certificate = pair_.certificate;
  if (model.where.name.empty() || (certificate && certificate->where.name.empty())) {
    return "wai-certify MODEL -o CERTIFICATE";  // a pipe cannot be updated
  }
  // An entry of an index is no MODEL on a command line, but it can ask for a name.
  if (pair_.is_guess && model.kind == FileKind::index) {
    return "give the entry the \"name\" of its certificate, and run wai-certify check again with "
           "--update";
  }
  std::string command = "wai-certify check";
  for (std::size_t i = 0; i < options_.paths.size() && !pair_.is_guess; ++i) {
    const bool led_here =
        model.where.argument == i || (certificate && certificate->where.argument == i);
    if (led_here || options_.paths.size() == 1) command += ' ' + path_word(options_.paths[i]);
  }
  if (pair_.is_guess)
    command += fmt::format(" {} --set {}", path_word(certificate->where.path),
                           path_word(model.where.path));
  if (model.is_given && !pair_.is_guess) command += " --set " + path_word(*options_.model);
  if (options_.root) command += " --root " + path_word(*options_.root);
  for (const std::string& glob : options_.excluded) command += " --exclude " + shell_word(glob);
  for (const std::string& type : options_.left_out) command += " --leave-out " + shell_word(type);
  if (options_.policy) command += " --policy " + path_word(*options_.policy);
  if (options_.no_policy) command += " --no-policy";
  if (options_.listing != Listing::space)
    command += fmt::format(" --listing {}", name_of(options_.listing));
  if (options_.capability) command += " --capability " + shell_word(*options_.capability);
  return command + " --update";
}

std::string Remedies::audit_command(const std::string& target, const PolicyEntry& entry,
                                    const LeftOutTypes& left_out) const {
  std::string command =
      fmt::format("wai-certify audit {} --target {}", model_words(), target_word(target));
  if (entry.headroom.value != 0) command += fmt::format(" --headroom {}", entry.headroom.value);
  for (const audit::InputRange& range : entry.input_ranges)
    command += " --input-range " + range.text();
  for (const std::string& type : left_out) command += " --leave-out " + shell_word(type);
  return command;
}

// A set whose own text could be read is plainly ours, and so is a model with a sound certificate.
std::string Remedies::for_refused_model() const {
  const FoundModel& model = *pair_.model;
  const bool is_ours = !model.manifest.lowering.empty() || !model.pointer.empty() ||
                       (pair_.certificate && !pair_.certificate->refusal);
  return is_ours ? "" : if_not_ours(model.where);
}

std::string Remedies::for_missing_certificate(const Path& path, bool is_taken) const {
  const FoundModel& model = *pair_.model;
  if (is_taken && options_.staged) return "to stage it: git add -- " + path_word(path);
  if (model.certificate_name()) {
    return is_taken ? fmt::format("to write it, move {} away and run: {}", path_word(path),
                                  update_command())
                    : "to write it: " + update_command();
  }
  if (model.kind == FileKind::index)
    return "to write it, give the entry a \"name\" and run: " + update_command();
  return fmt::format("to write it: wai-certify {}{} -o {}", path_word(model.where.path),
                     model_options(),
                     is_taken || model.where.name.empty() ? "NAME.cert.json" : path_word(path));
}

std::string Remedies::for_damaged_certificate() const {
  const FoundFile& where = pair_.certificate->where;
  if (!pair_.model || !pair_.model->recomputed) return if_not_ours(where);
  if (!pair_.is_by_name()) return "";
  if (pair_.certificate->has_conflict())
    return "once the model itself is merged, to write it anew: " + update_command();
  return fmt::format("to write it anew: rm {} && {}", path_word(where.path), update_command());
}

std::string Remedies::for_contradiction() const {
  return "to write it anew from its model: wai-certify MODEL -o " +
         path_word(pair_.certificate->where.path);
}

std::string Remedies::for_model_to_decide() const {
  return fmt::format("name its model: wai-certify check {} --set MODEL",
                     path_word(pair_.certificate->where.path));
}

std::string Remedies::for_missing_model() const {
  return fmt::format(
      "if its model was deleted, delete it too: rm {0}. If its model has moved or is kept "
      "elsewhere, put the two side by side, or name it: "
      "wai-certify check {0} --set MODEL. To accept a vendor's certificate alone: wai-certify "
      "check {0} --no-model",
      pair_.certificate->where.name.empty() ? "CERTIFICATE"
                                            : path_word(pair_.certificate->where.path));
}

// An entry of an index is no MODEL on a command line, but its certificate can be explained.
std::string Remedies::for_profile(const report::Finding& unmet) const {
  const bool by_model = pair_.model && pair_.model->kind != FileKind::index;
  if (!by_model && !pair_.certificate) return "to see where the bits go: " + update_command();
  return fmt::format(
      "to see where the bits go: wai-certify explain {}{}{}",
      path_word(by_model ? pair_.model->where.path : pair_.certificate->where.path),
      by_model ? model_options() : "",
      unmet.node ? " --node " + shell_word(fmt::format("{}:{}", *unmet.graph, unmet.node->value))
                 : "");
}

}  // namespace wai::certifier
