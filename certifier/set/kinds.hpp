// What a file is, by its content.
#pragma once

#include <array>

#include "certifier/json/document.hpp"

namespace wai::certifier {

enum class FileKind : std::uint8_t {
  // Told by the first bytes:
  whg1,
  whm1,
  wam1,
  wmb1,
  tflite,
  onnx,
  npy,
  json,
  other,
  // JSON that its members tell:
  set,
  index,
  certificate,
  int_synth,
};

inline bool is_network(FileKind kind) {
  return kind == FileKind::whm1 || kind == FileKind::wam1 || kind == FileKind::wmb1;
}

inline bool is_foreign(FileKind kind) { return kind == FileKind::tflite || kind == FileKind::onnx; }

FileKind kind_of(Bytes file);
FileKind kind_of(const json::Value& root);

// The arrays of int_synth.json that go straight into 32-bit integers.
constexpr std::array<std::string_view, 2> int_synth_packed_keys{"weight", "bias"};

// A file in memory.
struct File {
  std::string name{};  // for messages
  SharedBlob blob{};
  std::shared_ptr<const json::Document> document{};  // if it has been parsed

  FileKind kind() const { return document ? kind_of(document->root()) : kind_of(blob->bytes()); }
};

// Each of these throws a Refusal that names the file.

// The file, parsed if it is JSON, so that kind() can tell which.
File recognised(File file);

// The file's JSON, which is parsed only once.
std::shared_ptr<const json::Document> read_json(const File& file,
                                                std::span<const std::string_view> packed_keys = {});

// Refuses, with the cause and the way out, a file of a kind that people bring by mistake: empty, a
// Git LFS pointer, an archive, a web page, or another tool's model.
// Where no model is wanted, `wanted` takes the place of the advice to convert one.
void refuse_foreign_file(const File& file, std::string_view wanted = "");

}  // namespace wai::certifier
