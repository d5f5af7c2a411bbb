#include "certifier/check/find/identify.hpp"

#include <fmt/format.h>

#include "certifier/model/manifest.hpp"
#include "report/spelling.hpp"

namespace wai::certifier {
namespace {

using namespace std::string_view_literals;

bool has(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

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
    if (!member.is(json::Kind::array) ||
        (member.key() != "sets" && !report::near_miss(member.key(), sets)))
      continue;
    for (const json::Value entry : member.items()) {
      if (is_like_manifest(entry)) return true;
    }
  }
  return false;
}

bool is_ours(FileKind kind, const json::Value& root) {
  if (kind == FileKind::certificate) {
    return text_at(root, "certificate").starts_with("wai-ops/") || root.find("set_sha256");
  }
  if (kind == FileKind::int_synth) {
    const auto layer = item_of(root.find("layers"), 0);
    return member_of(layer, "in_ch") && member_of(layer, "weight");
  }
  return kind == FileKind::set && is_like_manifest(root);
}

// Whether an escape stands for a character of the words below, and so might hide one.
bool may_hide_words(std::string_view text) {
  constexpr std::string_view escape = "\\u00";
  for (std::size_t at = text.find(escape); at != text.npos; at = text.find(escape, at + 1)) {
    const std::string code = report::lower_case(text.substr(at + escape.size(), 2));
    if (code == "2d" || code == "2e" || (code >= "30" && code <= "39") || code == "5f" ||
        (code >= "61" && code <= "7a"))
      return true;
  }
  return false;
}

// What is_ours() and kind_of_damaged() need of a text, which takes no parsing to rule out.
bool may_be_ours(std::string_view text) {
  const auto has_any = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return has(text, part); });
  };
  return may_hide_words(text) ||
         (has(text, "\"lowering\"") &&
          has_any({"\"members\"", "\"capability\"", "\"set_sha256\""})) ||
         (has_any({"\"members\"", "\"certificate\""}) &&
          has_any({"\"set_sha256\"", "\"wai.", "\"wai-ops"})) ||
         (has(text, "\"in_ch\"") && has(text, "\"weight\""));
}

// Weights are parsed again when they are needed, so that many models need not fit in memory.
Identified identified(FileKind kind, File file) {
  if (kind == FileKind::int_synth) file.document.reset();
  return {kind, {}, std::move(file)};
}

Identified identify_named(const FoundFile& found, Files& files) {
  const File file = recognised(files.read_argument(found.path));
  const FileKind kind = file.kind();
  if (file.document && kind != FileKind::set && is_like_index(file.document->root()))
    return identified(FileKind::index, file);
  if (kind != FileKind::json && kind != FileKind::npy && kind != FileKind::other)
    return identified(kind, file);
  refuse_foreign_file(file);
  if (!file.document)
    throw Refusal(
        "it is no .tflite or .onnx model, and no model, index or certificate of wai-ops/1");
  refuse_misspelt_members(file.document->root());
  throw Refusal("it is JSON, but no set.json, index or certificate");
}

// What a JSON file was, by the keys that are left in it.
FileKind kind_of_damaged(std::string_view text) {
  const bool has_lowering = has(text, "\"lowering\"");
  if (has(text, "\"wai-ops/1 bounds\"")) return FileKind::certificate;
  if (!has_lowering || !(has(text, "\"members\"") || has(text, "\"capability\"")))
    return FileKind::other;
  return has(text, "\"sets\"") ? FileKind::index : FileKind::set;
}

// A small ir_version, and then another field of a model.
bool is_like_onnx_model(std::string_view head) {
  return head.size() > 3 && head[1] > 0 && head[1] < 0x20 &&
         has("\x12\x1a\x22\x28\x32\x3a\x42", head.substr(2, 1));
}

Identified identify_by_content(const FoundFile& found, Files& files) {
  const std::string head = Files::peek_at_start(found.path);
  const FileKind first = kind_of(bytes_of(head));
  // Other protobuf files start as an ONNX model does.
  if (first == FileKind::tflite || (first == FileKind::onnx && is_like_onnx_model(head)))
    return {.may_be_partner = first};
  // A note that begins "WHG1 is…" is text; every header has a zero byte soon after its magic.
  if ((first == FileKind::whg1 || is_network(first)) && has(head.substr(0, 16), "\0"sv))
    return {first};
  const std::string text = json::start_of_text(bytes_of(head));
  if (head.empty() || (first != FileKind::json && !text.empty())) return {};
  File file;
  try {
    file = Files::peek(found.path);
    if (!may_be_ours(json::decoded(file.blob).utf8)) return {};
    file = recognised(file);
    if (!file.document) return {};
    const FileKind kind =
        is_ours(file.kind(), file.document->root()) ? file.kind() : FileKind::index;
    if (kind == FileKind::index && !is_like_index(file.document->root())) return {};
    files.protect(found.path, Files::Input::other);
    return kind == FileKind::int_synth ? Identified{kind} : identified(kind, file);
  } catch (const Refusal& refusal) {
    const FileKind kind = file.blob && found.name.ends_with(".json")
                              ? kind_of_damaged(file.blob->text())
                              : FileKind::other;
    return kind == FileKind::other ? Identified{} : Identified{kind, refusal, file};
  }
}

// For a JSON file that its content does not show to be ours, though its name or its place does.
Identified unless_valid_json(FileKind kind, const FoundFile& found, Files& files) try {
  const auto document = read_json(files.read(found.path));
  const auto sets = kind == FileKind::index ? member_of(document->root(), "sets") : std::nullopt;
  if (sets && !sets->items().empty())
    sets->refuse(R"(no entry is a set, with "capability", "lowering" and "members")");
  return {};
} catch (const Refusal& refusal) {
  return {.kind = kind,
          .refusal = refusal.in_file(found.path.string()),
          .may_be_another_tools = kind == FileKind::index};
}

// A name that many kinds of file could have counts only if the content says nothing.
Identified identify_found(const FoundFile& found, bool is_in_standard_folder, Files& files) {
  Identified what = identify_by_content(found, files);
  if (!what.is_unrelated() || what.may_be_partner) return what;
  if (const FileKind kind = kind_by_name(found.name); kind != FileKind::other) {
    recognised_as(kind, files.read(found.path));
    return {kind};
  }
  if (found.name == "index.json") return unless_valid_json(FileKind::index, found, files);
  return is_in_standard_folder && found.name.ends_with(".json")
             ? unless_valid_json(FileKind::certificate, found, files)
             : what;
}

// A kind of file that has a name of its own. One that starts with '.' is a name's end.
struct NameRow {
  std::string_view name;
  FileKind kind;
  std::string_view what;
};

constexpr auto name_rows = std::to_array<NameRow>({
    {".whg1", FileKind::whg1, "a WHG1 graph"},
    {"cert.json", FileKind::certificate, "a certificate"},
    {".cert.json", FileKind::certificate, "a certificate"},
    {"set.json", FileKind::set, "a parameter set"},
    {".set.json", FileKind::set, "a parameter set"},
    {"int_synth.json", FileKind::int_synth, "an int_synth model"},
    {".whm", FileKind::whm1, "a WHM1 network"},
    {".wam", FileKind::wam1, "a WAM1 network"},
    {".wmb", FileKind::wmb1, "a WMB1 bundle"},
    {".tflite", FileKind::tflite, "a TFLite model"},
    {".onnx", FileKind::onnx, "an ONNX model"},
});

}  // namespace

FileKind kind_by_name(std::string_view name) {
  const auto* const row = std::ranges::find_if(name_rows, [&](const NameRow& one) {
    return one.name.starts_with('.') ? name.ends_with(one.name) : name == one.name;
  });
  return row == name_rows.end() ? FileKind::other : row->kind;
}

Identified identify(const FoundFile& found, Files& files) {
  // What macOS puts beside each file on a foreign disk or in an archive.
  if (found.name.starts_with("._") && found.scope != Scope::named &&
      Files::peek_at_start(found.path).starts_with("\0\5\x16\7"sv))
    return {};
  const bool is_in_standard_folder = found.folder.ends_with("/ops-conformance/certificates");
  const FileKind by_name = is_in_standard_folder && found.name == "index.json"
                               ? FileKind::index
                               : kind_by_name(found.name);
  // Damage must not hide it from its certificate.
  if (is_foreign(by_name) && !found.is_singled_out()) return {.may_be_partner = by_name};
  try {
    if (by_name == FileKind::index) {
      const File file = files.read(found.path);
      return identified(by_name, {file.name, file.blob, read_json(file)});
    }
    if (by_name == FileKind::set)
      return identified(by_name, recognised_as(by_name, files.read(found.path)));
    if (by_name == FileKind::whg1 || by_name == FileKind::certificate) return {by_name};
    return found.is_singled_out() ? identify_named(found, files)
                                  : identify_found(found, is_in_standard_folder, files);
  } catch (const Refusal& refusal) {
    return {by_name, refusal.in_file(argument_name(found.path))};
  }
}

File recognised_as(FileKind wanted, File file) {
  file = recognised(std::move(file));
  const FileKind kind = file.kind();
  // The reader of a set.json says better what is wrong with JSON of no known kind.
  if (kind == wanted || (wanted == FileKind::set && kind == FileKind::json)) return file;
  refuse_foreign_file(file);
  const bool is_model = kind == FileKind::whg1 || is_network(kind) || kind == FileKind::set ||
                        kind == FileKind::int_synth || is_foreign(kind);
  if (wanted == FileKind::tflite)
    throw Refusal({}, "byte 4",
                  "a .tflite file has \"TFL3\" there, so this one is damaged; restore it")
        .in_file(file.name);
  if (wanted == FileKind::onnx)
    throw Refusal({}, "byte 0",
                  "an ONNX model starts with the byte 08, so this one is damaged; restore it")
        .in_file(file.name);
  std::string_view found = kind == FileKind::index ? ": it is an index" : "";
  if (kind == FileKind::certificate) found = ": it is a certificate";
  if (is_model && wanted == FileKind::certificate) found = ": it is a model";
  throw Refusal(fmt::format("its name is that of {}, but its content is not{}; restore the file, "
                            "or give it another name",
                            std::ranges::find(name_rows, wanted, &NameRow::kind)->what, found))
      .in_file(file.name);
}

}  // namespace wai::certifier
