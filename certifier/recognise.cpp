#include "certifier/recognise.hpp"

#include "whg1/refusal.hpp"

namespace wai::certifier {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t head_length = 4096;

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace

std::string leading_text(Bytes file) {
  const std::string_view text = text_of(file).substr(json::mark_length(json::encoding_of(file)));
  const std::size_t first = std::min(text.find_first_not_of(" \t\r\n\0"sv), text.size());
  std::string head(text.substr(first, head_length));
  std::erase(head, '\0');
  return head;
}

FileKind file_kind(Bytes file) {
  const std::string_view bytes = text_of(file);
  if (bytes.starts_with("WHG")) return FileKind::whg1;
  if (bytes.starts_with("WHM1")) return FileKind::whm1;
  if (bytes.starts_with("WAM1")) return FileKind::wam1;
  if (bytes.starts_with("WMB1")) return FileKind::wmb1;
  const std::string text = leading_text(file);
  const bool comment = text.starts_with("//") || text.starts_with("/*") || text.starts_with('#');
  const bool commented =
      comment && has(text, "{") && has(text, "\":") && !has(text, "func.func") && !has(text, "```");
  return text.starts_with('{') || text.starts_with('[') || commented ? FileKind::json
                                                                     : FileKind::other;
}

JsonKind json_kind(const json::Value& root) {
  if (!root.is(json::Kind::object)) return JsonKind::other;
  const auto holds = [&](std::string_view key) { return root.find(key).has_value(); };
  if (holds("members") && holds("lowering")) return JsonKind::set;
  if (holds("layers")) return JsonKind::int_synth;
  if (holds("graphs") && (holds("certificate") || holds("verdict"))) return JsonKind::certificate;
  if (holds("certificate") && holds("verdict")) return JsonKind::certificate;
  if (holds("sets")) return JsonKind::index;
  if (holds("lowering") || (holds("members") && holds("capability"))) return JsonKind::set;
  return JsonKind::other;
}

std::shared_ptr<const json::Document> read_json(const SharedBlob& file, std::string_view name,
                                                std::span<const std::string_view> packed_keys) try {
  refuse_foreign_file(file->bytes());
  return std::make_shared<const json::Document>(file, packed_keys);
} catch (const Refusal& refusal) {
  throw refusal.in_file(name);
}

}  // namespace wai::certifier
