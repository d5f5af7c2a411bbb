#include "certifier/recognise.hpp"

#include <fmt/core.h>

#include "certifier/spelling.hpp"
#include "whg1/refusal.hpp"

namespace wai::certifier {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t head_length = 4096;

// The text from its first character that is not white space. The zero bytes of UTF-16 are dropped,
// which is enough to tell ASCII words.
std::string leading_text(Bytes file) {
  const std::string_view text = text_of(file).substr(json::mark_length(json::encoding_of(file)));
  const std::size_t first = std::min(text.find_first_not_of(" \t\r\n\0"sv), text.size());
  std::string head(text.substr(first, head_length));
  std::erase(head, '\0');
  return head;
}

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// A protobuf message that starts with a small ir_version and goes on with another field of ONNX's.
bool is_onnx(std::string_view bytes) {
  return bytes.size() > 3 && bytes[0] == 0x08 && bytes[1] > 0 && bytes[1] < 0x20 &&
         has("\x12\x1a\x22\x28\x32\x3a\x42"sv, bytes.substr(2, 1));
}

std::string_view other_model_format(std::string_view bytes, std::string_view text) {
  const std::string_view identifier = bytes.size() >= 8 ? bytes.substr(4, 4) : "";
  if (identifier == "TFL3") return "a TFLite model";
  if (identifier == "TOSA") return "a TOSA flatbuffer";
  if (bytes.starts_with("ML\xEFR")) return "MLIR bytecode";
  if (is_onnx(bytes)) return "an ONNX model";
  if (text.starts_with('{') || text.starts_with('[')) return "";
  if (has(text, "tosa.")) return "MLIR text in the TOSA dialect";
  if (has(text, "func.func") || text.starts_with("module") ||
      text.starts_with("\"builtin.module\"")) {
    return "MLIR text";
  }
  return "";
}

}  // namespace

FileKind file_kind(Bytes file) {
  const std::string_view bytes = text_of(file);
  if (bytes.starts_with("WHG")) return FileKind::whg1;
  if (bytes.starts_with("WHM1")) return FileKind::whm1;
  if (bytes.starts_with("WAM1")) return FileKind::wam1;
  if (bytes.starts_with("WMB1")) return FileKind::wmb1;
  const std::string text = leading_text(file);
  const bool commented = (text.starts_with("//") || text.starts_with("/*")) && has(text, "\":") &&
                         !has(text, "func.func");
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

void refuse_foreign_file(Bytes file) {
  const std::string_view bytes = text_of(file);
  if (bytes.empty()) throw Refusal("the file is empty; fetch or write it again");
  if (file_kind(file) != FileKind::other) return;
  const std::string text = lower_case(leading_text(file));
  if (text.starts_with("version https://git-lfs") || text.starts_with("version https://hawser")) {
    throw Refusal(
        "it is a Git LFS pointer, not the file itself; run `git lfs pull`, or check out with LFS "
        "in CI");
  }
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("PK\x05\x06")) {
    throw Refusal("it is a zip archive; unzip it, and name the set.json or the graph inside");
  }
  if (bytes.starts_with("\x1f\x8b"))
    throw Refusal("it is a gzip archive; unpack it with gunzip or tar first");
  if (text.starts_with('<') && (has(text, "<!doctype html") || has(text, "<html") ||
                                has(text, "<head") || has(text, "<body"))) {
    throw Refusal(
        "it is an HTML page, probably from a download that failed; fetch the raw file again");
  }
  if (const std::string_view format = other_model_format(bytes, text); !format.empty()) {
    throw Refusal(fmt::format(
        "it is {}. This program reads only integer wai-ops/1 models: a WHG1 graph, or a "
        "parameter set with a set.json. Quantise the model and convert it to WHG1 first",
        format));
  }
}

std::shared_ptr<const json::Document> read_json(const SharedBlob& file, std::string_view name,
                                                std::span<const std::string_view> packed_keys) try {
  refuse_foreign_file(file->bytes());
  return std::make_shared<const json::Document>(file, packed_keys);
} catch (const Refusal& refusal) {
  throw refusal.in_file(name);
}

}  // namespace wai::certifier
