#include <fmt/format.h>

#include "certifier/import/onnx/import.hpp"
#include "certifier/lower/lower.hpp"
#include "certifier/model/manifest.hpp"
#include "certifier/model/model.hpp"

namespace wai::certifier {
namespace {

[[noreturn]] void refuse_as_no_model(const File& file) {
  if (file.kind() == FileKind::certificate) {
    throw Refusal(
        "it is a certificate, where a model belongs; name the model's own file, or verify "
        "it with `wai-certify check`");
  }
  if (file.kind() == FileKind::index) {
    throw Refusal(
        "it is an index of several sets, where one model belongs; verify it with `wai-certify "
        "check`");
  }
  refuse_foreign_file(file);
  if (file.document) {
    refuse_misspelt_members(file.document->root());
    throw Refusal(
        "it is JSON, but no model: a set.json is an object with \"capability\", \"lowering\" and "
        "\"members\"");
  }
  const std::string_view bytes = file.blob->text();
  if (bytes.starts_with('W') && bytes.size() < 4) {
    throw Refusal("the file is cut off inside its magic; fetch or write it again");
  }
  throw Refusal(
      Code::model_mismatch, "header, byte 0",
      "the magic is not \"WHG1\", and the file is no .tflite or .onnx model, set.json or member of "
      "a set (WHM1, WAM1, WMB1, int_synth.json) either");
}

Set set_of_foreign_file(const File& file, const Lowering& lowering,
                        const ReadExternal& read_external) try {
  Set set{file.name,
          "",
          std::string(lowering.name),
          {},
          {{std::string(lowering.members.front()), file}},
          true};
  if (file.kind() != FileKind::onnx) return set;
  onnx::for_each_external_file(file.blob->bytes(), [&](std::string_view location) {
    set.external.emplace(location, read_external(location));
  });
  return set;
} catch (const Refusal& refusal) {
  throw refusal.in_file(file.name);
}

}  // namespace

SharedBlob refuse_external(std::string_view /*location*/) {
  throw Refusal(
      "a model that comes from standard input or a pipe has no folder to read that from; name the "
      "model's own file");
}

Set set_of_lone_file(File file, const std::optional<std::string>& capability,
                     const ReadExternal& read_external) {
  const auto row =
      std::ranges::find(lowerings(), std::optional(file.kind()), &Lowering::lone_member);
  try {
    if (row == lowerings().end()) refuse_as_no_model(file);
  } catch (const Refusal& refusal) {
    throw(file.document ? refusal : refusal.with_code(Code::model_mismatch)).in_file(file.name);
  }
  if (row->is_foreign()) return set_of_foreign_file(file, *row, read_external);
  if (!capability && !row->lone_capability) {
    throw Refusal(fmt::format("a lone member of {} does not say its capability; give --capability "
                              "{}, or name the set.json",
                              row->name, row->only_for.value_or("NAME")))
        .in_file(file.name);
  }
  Set set{file.name, capability ? *capability : std::string(*row->lone_capability),
          std::string(row->name)};
  set.members.emplace(row->members.front(), std::move(file));
  return set;
}

}  // namespace wai::certifier
