// Files that people bring by mistake, and what to tell them.
#include <fmt/core.h>

#include "certifier/recognise.hpp"
#include "certifier/spelling.hpp"
#include "whg1/refusal.hpp"

namespace wai::certifier {
namespace {

using namespace std::string_view_literals;

struct Archive {
  std::size_t offset;
  std::string_view signature;
  std::string_view name;
  std::string_view tool;
};

constexpr auto archives = std::to_array<Archive>({
    {0, "PK\x03\x04", "a zip", "unzip"},
    {0, "PK\x05\x06", "a zip", "unzip"},
    {0, "\x1f\x8b", "a gzip", "gunzip or tar"},
    {0, "\xfd\x37zXZ", "an xz", "unxz or tar"},
    {0, "\x28\xb5\x2f\xfd", "a zstd", "unzstd or tar"},
    {0, "BZh", "a bzip2", "bunzip2 or tar"},
    {0, "7z\xbc\xaf", "a 7z", "7z"},
    {257, "ustar", "a tar", "tar"},
});

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool has_at(std::string_view bytes, std::size_t offset, std::string_view part) {
  return offset <= bytes.size() && bytes.substr(offset).starts_with(part);
}

// A protobuf message that starts with a small ir_version and goes on with another field of ONNX's.
bool is_onnx(std::string_view bytes) {
  return bytes.size() > 3 && bytes[0] == 0x08 && bytes[1] > 0 && bytes[1] < 0x20 &&
         mentions("\x12\x1a\x22\x28\x32\x3a\x42"sv, bytes.substr(2, 1));
}

std::string_view other_model_format(std::string_view bytes, std::string_view text) {
  if (has_at(bytes, 4, "TFL3")) return "a TFLite model";
  if (has_at(bytes, 4, "TOSA")) return "a TOSA flatbuffer";
  if (bytes.starts_with("ML\xEFR")) return "MLIR bytecode";
  if (is_onnx(bytes)) return "an ONNX model";
  if (bytes.starts_with("GGUF")) return "a GGUF model";
  if (has_at(bytes, 5, "\0\0\0{\""sv)) return "a safetensors model";
  if (mentions(text, "tosa.")) {
    return mentions(text, "f32>") || mentions(text, "f16>")
               ? "MLIR text in the floating-point TOSA dialect"
               : "MLIR text in the TOSA dialect";
  }
  const bool mlir = mentions(text, "func.func") || text.starts_with("module {") ||
                    text.starts_with("module @") || text.starts_with("module attributes") ||
                    text.starts_with("\"builtin.module\"");
  return mlir ? "MLIR text" : "";
}

[[noreturn]] void refuse_model_format(std::string_view format) {
  throw Refusal(
      fmt::format("it is {}. This program reads only integer wai-ops/1 models: a WHG1 graph, or a "
                  "parameter set with a set.json. Quantise the model and convert it to WHG1 first",
                  format));
}

// `text` is in lower case.
void refuse_failed_download(std::string_view text) {
  if (text.starts_with("version https://git-lfs") || text.starts_with("version https://hawser")) {
    throw Refusal(
        "it is a Git LFS pointer, not the file itself; run `git lfs pull`, or check out with LFS "
        "in CI");
  }
  const auto refuse_page = [](std::string_view page) {
    throw Refusal(fmt::format(
        "it is {}, probably from a download that failed; fetch the raw file again", page));
  };
  for (const std::string_view tag :
       {"<!doctype html", "<html", "<head", "<body", "<h1", "<title"}) {
    if (text.starts_with('<') && mentions(text, tag)) refuse_page("an HTML page");
  }
  if ((text.starts_with('<') && mentions(text, "<error")) || text.starts_with("404") ||
      text.starts_with("not found")) {
    refuse_page("a web server's error message");
  }
}

// JSON starts with two ASCII characters, so a zero byte among the first tells a wider encoding.
void refuse_unreadable_encoding(Bytes file) {
  const std::string_view bytes = text_of(file);
  const bool utf32 = mentions(bytes.substr(0, 8), "\0\0\0"sv);
  if (utf32 ||
      (json::encoding_of(file) == json::Encoding::utf8 && mentions(bytes.substr(0, 2), "\0"sv))) {
    throw Refusal(fmt::format("it is text in {}; save it as UTF-8",
                              utf32 ? "UTF-32" : "UTF-16 with no byte-order mark"));
  }
}

}  // namespace

void refuse_foreign_file(Bytes file) {
  const std::string_view bytes = text_of(file);
  if (bytes.find_first_not_of(" \t\r\n", mark_length(json::encoding_of(file))) == bytes.npos) {
    throw Refusal("the file is empty; fetch or write it again");
  }
  const FileKind kind = file_kind(file);
  if (kind == FileKind::json) refuse_unreadable_encoding(file);
  if (kind != FileKind::other) return;

  const std::string text = lower_case(leading_text(file));
  refuse_failed_download(text);
  for (const Archive& archive : archives) {
    if (!has_at(bytes, archive.offset, archive.signature)) continue;
    throw Refusal(fmt::format("it is {} archive; unpack it with {}, and name the file inside",
                              archive.name, archive.tool));
  }
  if (text.starts_with("```")) {
    throw Refusal("it starts with a Markdown code fence; remove the ``` lines");
  }
  if (const std::string_view format = other_model_format(bytes, text); !format.empty()) {
    refuse_model_format(format);
  }
}

void refuse_foreign_json(const json::Value& root) {
  if (!root.is(json::Kind::object)) return;
  if (root.find("version") && root.find("regions")) refuse_model_format("a TOSA model as JSON");
  if (root.find("subgraphs") && root.find("operator_codes")) {
    refuse_model_format("a TFLite model as JSON");
  }
  if (root.find("graph") && (root.find("irVersion") || root.find("ir_version"))) {
    refuse_model_format("an ONNX model as JSON");
  }
}

}  // namespace wai::certifier
