// What a file is, by its content.
#pragma once

#include "certifier/json/document.hpp"

namespace wai::certifier {

enum class FileKind : std::uint8_t { whg1, whm1, wam1, wmb1, json, other };
enum class JsonKind : std::uint8_t { set, index, certificate, int_synth, other };

// A few thousand characters, from the first that is not white space. The zero bytes of UTF-16 are
// dropped, which is enough to tell ASCII words.
std::string leading_text(Bytes file);

// From the first bytes. Any version of WHG counts, so that the reader can refuse a later one.
FileKind file_kind(Bytes file);
JsonKind json_kind(const json::Value& root);

// Throws a Refusal with the cause and the way out if the file is of a kind that people bring by
// mistake: empty, a Git LFS pointer, an archive, a web page, or another tool's model.
void refuse_foreign_file(Bytes file);
// The same for another tool's model that is written as JSON.
void refuse_foreign_json(const json::Value& root);

// Reads JSON, after refuse_foreign_file(). The Refusal names the file.
std::shared_ptr<const json::Document> read_json(const SharedBlob& file, std::string_view name,
                                                std::span<const std::string_view> packed_keys = {});

}  // namespace wai::certifier
