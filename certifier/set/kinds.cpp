#include "certifier/set/kinds.hpp"

#include <fmt/format.h>

#include <variant>

#include "report/spelling.hpp"

namespace wai::certifier {
namespace {

using namespace std::string_view_literals;
using Words = std::initializer_list<std::string_view>;

// The start of a file.
struct Head {
  explicit Head(Bytes file) : bytes(text_of(file)), text(json::start_of_text(file)) {}

  bool at(std::size_t offset, std::string_view signature) const {
    return offset <= bytes.size() && bytes.substr(offset).starts_with(signature);
  }
  bool begins(Words words) const {
    return std::ranges::any_of(words, [&](auto word) { return text.starts_with(word); });
  }
  bool mentions(Words words) const {
    return std::ranges::any_of(words, [&](auto word) { return text.find(word) != text.npos; });
  }

  std::string_view bytes;
  std::string text;
};

// JSON that starts with a comment or a conflict marker is taken for JSON, so that its refusal can
// name that.
bool is_json(const Head& h) {
  return h.begins({"{", "[", "<<<<<<<"}) ||
         (h.begins({"//", "/*", "#"}) && h.mentions({"{"}) && h.mentions({"\":"}) &&
          !h.mentions({"func.func", "```"}));
}

bool is_markup_with(Head h, Words tags) {
  if (!h.begins({"<"})) return false;
  h.text = report::lower_case(h.text);
  return h.mentions(tags);
}

bool is_web_page(const Head& h) {
  return is_markup_with(h, {"<!doctype html", "<html", "<head", "<body", "<h1", "<title"});
}

bool is_web_error(const Head& h) {
  return h.begins({"404", "Not Found", "Not found"}) || is_markup_with(h, {"<error"});
}

bool is_mlir(const Head& h) {
  return h.mentions({"func.func"}) ||
         h.begins({"module {", "module @", "module attributes", "\"builtin.module\""});
}

bool is_float_tosa(const Head& h) { return h.mentions({"tosa."}) && h.mentions({"f32>", "f16>"}); }

// A zip archive lists its names at its end.
bool is_zip_with(const Head& h, Words names) {
  constexpr std::size_t most_listed = std::size_t{1} << 20U;
  const std::string_view end =
      h.bytes.substr(h.bytes.size() - std::min(h.bytes.size(), most_listed));
  return h.at(0, "PK\x03\x04") &&
         std::ranges::any_of(names, [&](auto name) { return end.find(name) != end.npos; });
}

bool is_pytorch(const Head& h) {
  const bool is_old_checkpoint =
      h.at(0, "\x80") && h.bytes.substr(0, 32).find("\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19") !=
                             std::string_view::npos;
  return is_old_checkpoint ||
         is_zip_with(h, {"data.pkl", "/archive_format", "serialized_exported_program.json"});
}

bool is_unmarked_utf16(const Head& h) { return h.begins({"{\0"sv, "[\0"sv, "\0{"sv, "\0["sv}); }

// A kind of file, with its signature or else a test of its start. One that we do not read has
// advice.
struct KindRow {
  std::string_view what;
  std::variant<std::string_view, bool (*)(const Head&)> signature;
  std::string_view advice{};
  std::size_t offset = 0;
  FileKind kind = FileKind::other;
};

constexpr std::string_view convert =
    "this program reads only integer models: a quantised .tflite or .onnx file, a WHG1 graph, or a "
    "parameter set with a set.json. Quantise the model and convert it to one of those first";
constexpr std::string_view from_source =
    "this program does not read TOSA or MLIR. Give it the quantised .tflite or .onnx model that "
    "this file was made from";
constexpr std::string_view from_pytorch =
    "this program reads only integer models. Load it in PyTorch, quantise it to int8, convert it "
    "to a .tflite file with "
    "AI Edge Torch, and name that file";
constexpr std::string_view from_keras =
    "this program reads only integer models. Load it in Keras, convert it to a .tflite file with "
    "tf.lite.TFLiteConverter.from_keras_model and full-integer quantisation, and name that file";
constexpr std::string_view from_weights =
    "this program reads only integer models. Load them into their model, quantise that to int8, "
    "convert it to a .tflite file "
    "(from PyTorch with AI Edge Torch, from Keras with tf.lite.TFLiteConverter), and name that "
    "file";
constexpr std::string_view pull = "run `git lfs pull`, or check out with LFS in CI";
constexpr std::string_view fetch = "a download probably failed, so fetch the raw file again";

// The first row that matches counts.
constexpr auto kinds = std::to_array<KindRow>({
    // Any version of WHG, so that the reader can refuse a later one.
    {.what = "a graph", .signature = "WHG", .kind = FileKind::whg1},
    {.what = "a network", .signature = "WHM1", .kind = FileKind::whm1},
    {.what = "a network", .signature = "WAM1", .kind = FileKind::wam1},
    {.what = "a network", .signature = "WMB1", .kind = FileKind::wmb1},
    {.what = "a NumPy array", .signature = "\x93NUMPY", .kind = FileKind::npy},
    {.what = "a TFLite model", .signature = "TFL3", .offset = 4, .kind = FileKind::tflite},
    {"text in UTF-32", "\xFF\xFE\0\0"sv, "save it as UTF-8"},
    {"text in UTF-32", "\0\0\xFE\xFF"sv, "save it as UTF-8"},
    {"a safetensors file, which has weights but no operators", "\0\0\0{\""sv, from_weights, 5},
    {"a PyTorch model", is_pytorch, from_pytorch},
    {"a Keras model", +[](const Head& h) { return is_zip_with(h, {"model.weights."}); },
     from_keras},
    {"in HDF5, as a Keras .h5 model is", "\x89HDF\r\n\x1a\n", from_keras},
    {"text in UTF-16 or UTF-32 with no byte-order mark", is_unmarked_utf16, "save it as UTF-8"},
    {.what = "JSON", .signature = is_json, .kind = FileKind::json},
    {"empty", +[](const Head& h) { return h.text.empty(); }, "fetch or write it again"},
    {"a Git LFS pointer, not the file itself",
     +[](const Head& h) {
       return h.begins({"version https://git-lfs", "version https://hawser"});
     },
     pull},
    {"an HTML page", is_web_page, fetch},
    {"a web server's error message", is_web_error, fetch},
    {"a zip archive, as an .npz file is too", "PK\x03\x04", "unzip it, and name a file inside"},
    {"a zip archive", "PK\x05\x06", "unzip it, and name a file inside"},
    {"a gzip archive", "\x1f\x8b", "unpack it with gunzip or tar"},
    {"an xz archive", "\xfd\x37zXZ", "unpack it with unxz or tar"},
    {"a zstd archive", "\x28\xb5\x2f\xfd", "unpack it with unzstd or tar"},
    {"a bzip2 archive", "BZh", "unpack it with bunzip2 or tar"},
    {"a 7z archive", "7z\xbc\xaf", "unpack it with 7z"},
    {"a tar archive", "ustar", "unpack it with tar", 257},
    {"in a Markdown code fence", +[](const Head& h) { return h.begins({"```"}); },
     "remove the ``` lines"},

    {"a TOSA flatbuffer", "TOSA", from_source, 4},
    {"MLIR bytecode", "ML\xEFR", from_source},
    {.what = "an ONNX model", .signature = "\x08", .kind = FileKind::onnx},
    {"a GGUF model", "GGUF", convert},
    {"MLIR text in the floating-point TOSA dialect", is_float_tosa, from_source},
    {"MLIR text in the TOSA dialect", +[](const Head& h) { return h.mentions({"tosa."}); },
     from_source},
    {"MLIR text", is_mlir, from_source},
});

// A kind of JSON object, with members that it has. It is another tool's model if that is named.
struct JsonRow {
  std::array<std::string_view, 2> members;
  FileKind kind = FileKind::json;
  std::string_view foreign_model{};
  std::string_view advice = convert;
};

constexpr auto json_kinds = std::to_array<JsonRow>({
    {{"members", "lowering"}, FileKind::set},
    {{"layers"}, FileKind::int_synth},
    {{"graphs", "certificate"}, FileKind::certificate},
    {{"graphs", "verdict"}, FileKind::certificate},
    {{"certificate", "verdict"}, FileKind::certificate},
    {{"sets"}, FileKind::index},
    {{"lowering"}, FileKind::set},
    {{"members", "capability"}, FileKind::set},
    {{"version", "regions"}, FileKind::json, "a TOSA model as JSON", from_source},
    {{"subgraphs", "operator_codes"}, FileKind::json, "a TFLite model as JSON"},
    {{"graph", "irVersion"}, FileKind::json, "an ONNX model as JSON"},
    {{"graph", "ir_version"}, FileKind::json, "an ONNX model as JSON"},
});

KindRow row_of(Bytes file) {
  const Head head(file);
  const auto row = std::ranges::find_if(kinds, [&](const KindRow& one) {
    const auto* bytes = std::get_if<std::string_view>(&one.signature);
    return bytes != nullptr ? head.at(one.offset, *bytes) : std::get<1>(one.signature)(head);
  });
  return row == kinds.end() ? KindRow{} : *row;
}

JsonRow row_of(const json::Value& root) {
  const auto has = [&](std::string_view key) { return key.empty() || member_of(root, key); };
  const auto row = std::ranges::find_if(
      json_kinds, [&](const JsonRow& one) { return std::ranges::all_of(one.members, has); });
  return row == json_kinds.end() ? JsonRow{} : *row;
}

}  // namespace

FileKind kind_of(Bytes file) { return row_of(file).kind; }
FileKind kind_of(const json::Value& root) { return row_of(root).kind; }

File recognised(File file) {
  if (file.kind() != FileKind::json) return file;
  auto packed = read_json(file, int_synth_packed_keys);
  const bool is_usable =
      !packed->has_packed_arrays() || kind_of(packed->root()) == FileKind::int_synth;
  file.document = is_usable ? std::move(packed) : read_json(file);
  return file;
}

std::shared_ptr<const json::Document> read_json(const File& file,
                                                std::span<const std::string_view> packed_keys) try {
  if (file.document) return file.document;
  refuse_foreign_file(file);
  return std::make_shared<const json::Document>(file.blob, packed_keys);
} catch (const Refusal& refusal) {
  throw refusal.in_file(file.name);
}

void refuse_foreign_file(const File& file, std::string_view wanted) {
  const auto refuse = [&](std::string_view what, std::string_view advice) {
    if (what.empty() || advice.empty()) return;
    if (!wanted.empty() &&
        std::ranges::count(std::array{convert, from_source, from_pytorch, from_keras, from_weights},
                           advice) != 0)
      advice = wanted;
    throw Refusal(fmt::format("the file is {}; {}", what, advice)).in_file(file.name);
  };
  if (file.document) {
    const JsonRow row = row_of(file.document->root());
    return refuse(row.foreign_model, row.advice);
  }
  const KindRow row = row_of(file.blob->bytes());
  refuse(row.what, row.advice);
  if (row.kind != FileKind::other) return;
  if (file.name.ends_with(".tosa")) refuse("named as a TOSA flatbuffer", from_source);
  if (file.name.ends_with(".mlir")) refuse("named as MLIR text", from_source);
}

}  // namespace wai::certifier
