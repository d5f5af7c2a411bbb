#include "certifier/check/identify.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "certifier/check/certificate.hpp"
#include "certifier/lower/lower.hpp"
#include "certifier/manifest.hpp"
#include "certifier/recognise.hpp"
#include "certifier/spelling.hpp"

namespace wai::certifier {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t head_length = 4096;

bool has(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// Empty for anything but a regular file that can be read.
std::string head_of(const Path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
    return {};
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
  std::string head(head_length, '\0');
  const ssize_t count = file.is_open() ? read(file.number(), head.data(), head.size()) : 0;
  head.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return head;
}

// A note that begins "WHG1 is…" is text; every header has a zero byte soon after its magic.
Content binary_content(std::string_view head) {
  const FileKind kind = file_kind(bytes_of(head));
  if (kind == FileKind::json || kind == FileKind::other || !has(head.substr(0, 16), "\0"sv)) {
    return Content::foreign;
  }
  return kind == FileKind::whg1 ? Content::graph : Content::network;
}

// Other tools' files have "sets", "layers" and "members" too, so one key is not enough.
bool is_like_manifest(const std::optional<json::Value>& value) {
  const auto holds = [&](std::string_view key) { return member_of(value, key).has_value(); };
  return holds("lowering") ? holds("members") || holds("capability") || holds("set_sha256")
                           : holds("members") && (holds("set_sha256") ||
                                                  text_at(value, "capability").starts_with("wai."));
}

bool is_like_index(const json::Value& root) {
  constexpr std::array<std::string_view, 1> sets{"sets"};
  if (!root.is(json::Kind::object)) return false;
  for (const json::Value member : root.members()) {
    if (!member.is(json::Kind::array) || (member.key() != "sets" && !near_miss(member.key(), sets)))
      continue;
    for (const json::Value entry : member.items()) {
      if (is_like_manifest(entry)) return true;
    }
  }
  return false;
}

bool is_ours(JsonKind kind, const json::Value& root) {
  if (kind == JsonKind::certificate) {
    return text_at(root, "certificate").starts_with("wai-ops/") || root.find("set_sha256");
  }
  if (kind == JsonKind::int_synth) {
    const auto layer = item_of(root.find("layers"), 0);
    return member_of(layer, "in_ch") && member_of(layer, "weight");
  }
  return kind == JsonKind::set && is_like_manifest(root);
}

// Each of our JSON files has one of these keys, unless it is escaped or in UTF-16.
bool may_be_ours(const Blob& file) {
  const std::string_view text = file.text();
  return json::encoding_of(file.bytes()) > json::Encoding::utf8_marked ||
         has(text, "\"members\"") || has(text, "\"lowering\"") || has(text, "\"in_ch\"") ||
         has(text, "\"certificate\"") || has(text, "\\u00");
}

Identified identify_json(const SharedBlob& file, const std::string& name, bool is_named) {
  if (label_if_canonical(file->text())) return {Content::certificate, {}, file};
  auto document = read_json(file, name, int_synth_packed_keys);
  if (document->has_packed_arrays() && json_kind(document->root()) != JsonKind::int_synth) {
    document = read_json(file, name);
  }
  const json::Value root = document->root();
  const JsonKind kind = json_kind(root);
  if (is_named || is_ours(kind, root)) {
    if (kind == JsonKind::certificate) return {Content::certificate, {}, file};
    if (kind == JsonKind::int_synth) return {Content::int_synth, {}, is_named ? file : nullptr};
    if (kind == JsonKind::set) return {Content::set, {}, file, document};
  }
  if ((is_named && kind == JsonKind::index) || is_like_index(root)) {
    return {Content::index, {}, file, document};
  }
  if (!is_named) return {};
  refuse_foreign_json(root);
  refuse_misspelt_members(root);
  throw Refusal("it is JSON, but no set.json, index or certificate");
}

Identified identify_named(const Location& file) {
  const SharedBlob blob = read_argument(file.path, Hashing::on_demand);
  const FileKind kind = file_kind(blob->bytes());
  if (kind == FileKind::json) return identify_json(blob, argument_name(file.path), true);
  refuse_foreign_file(blob->bytes());
  if (kind == FileKind::other) throw Refusal("it is no model, index or certificate of wai-ops/1");
  return {kind == FileKind::whg1 ? Content::graph : Content::network, {}, blob};
}

Identified identify_manifest(const Location& file) {
  const SharedBlob blob = read_regular_file(file.path);
  if (file_kind(blob->bytes()) != FileKind::json) refuse_as_misnamed(Content::set, blob->bytes());
  const auto document = read_json(blob, file.path.string());
  const JsonKind kind = json_kind(document->root());
  if (kind != JsonKind::set && kind != JsonKind::other)
    refuse_as_misnamed(Content::set, blob->bytes());
  return {Content::set, {}, blob, document};
}

Identified identify_index(const Location& file) {
  const SharedBlob blob = read_regular_file(file.path);
  return {Content::index, {}, blob, read_json(blob, file.path.string())};
}

Identified identify_by_content(const Location& file) {
  const std::string head = head_of(file.path);
  if (file_kind(bytes_of(head)) != FileKind::json &&
      head.find_first_not_of(" \t\r\n") != head.npos) {
    return {binary_content(head)};
  }
  if (head.empty()) return {};
  try {
    const SharedBlob blob = read_regular_file(file.path);
    return may_be_ours(*blob) ? identify_json(blob, file.path.string(), false) : Identified{};
  } catch (const Refusal& refusal) {
    // An index that went unseen would leave its role graphs to be taken for models.
    const bool was_index =
        file.name == "index.json" && has(leading_text(bytes_of(head)), "\"lowering\"");
    return was_index ? Identified{Content::index, refusal} : Identified{};
  }
}

// Empty for what is none of ours.
std::string_view what_it_is(Bytes file) try {
  const FileKind kind = file_kind(file);
  if (kind == FileKind::other) return "";
  if (kind != FileKind::json) return "a model";
  const json::Document document(Blob::copy_of(file), int_synth_packed_keys);
  const JsonKind json = json_kind(document.root());
  if (json == JsonKind::certificate) return "a certificate";
  if (json == JsonKind::index) return "an index";
  return json == JsonKind::other ? "" : "a model";
} catch (const Refusal&) {
  return "";
}

}  // namespace

Content content_by_name(std::string_view name) {
  if (name.ends_with(".whg1")) return Content::graph;
  if (name == "cert.json" || name.ends_with(".cert.json")) return Content::certificate;
  return name == "set.json" || name.ends_with(".set.json") ? Content::set : Content::foreign;
}

Identified identify(const Location& file) {
  // What macOS puts beside each file on a foreign disk or in an archive.
  if (file.name.starts_with("._") && head_of(file.path).starts_with("\0\5\x16\7"sv) &&
      file.scope != Scope::named) {
    return {};
  }
  const bool is_standard_index =
      file.name == "index.json" && file.folder.ends_with("/ops-conformance/certificates");
  const Content by_name = is_standard_index ? Content::index : content_by_name(file.name);
  try {
    if (by_name == Content::index) return identify_index(file);
    if (by_name == Content::set) return identify_manifest(file);
    if (by_name != Content::foreign) return {by_name};
    return file.scope == Scope::named ? identify_named(file) : identify_by_content(file);
  } catch (const Refusal& refusal) {
    return {by_name == Content::foreign ? Content::unknown : by_name,
            refusal.in_file(argument_name(file.path))};
  }
}

void refuse_as_misnamed(Content wanted, Bytes file) {
  refuse_foreign_file(file);
  const std::string_view what = wanted == Content::graph ? "WHG1 graph"
                                : wanted == Content::set ? "parameter set"
                                                         : "certificate";
  const std::string_view found = what_it_is(file);
  const bool is_swapped =
      !found.empty() && (found == "a model") == (wanted == Content::certificate);
  throw Refusal(
      fmt::format("its name is that of a {}, but its content is not{}; restore the file, or give "
                  "it another name",
                  what, is_swapped ? fmt::format(": it is {}", found) : ""));
}

std::optional<FileIdentity> identity_of(const Path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileIdentity::of(status);
}

}  // namespace wai::certifier
