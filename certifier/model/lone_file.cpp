#include <fmt/format.h>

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
      "the magic is not \"WHG1\", and the file is no .tflite model, set.json or member of "
      "a set (WHM1, WAM1, WMB1, int_synth.json) either");
}

}  // namespace

Set set_of_lone_file(File file, const std::optional<std::string>& capability) {
  const auto row =
      std::ranges::find(lowerings(), std::optional(file.kind()), &Lowering::lone_member);
  try {
    if (row == lowerings().end()) refuse_as_no_model(file);
  } catch (const Refusal& refusal) {
    throw(file.document ? refusal : refusal.with_code(Code::model_mismatch)).in_file(file.name);
  }
  if (row->is_foreign()) {
    return {file.name, "", std::string(row->name), {}, {{std::string(row->members.front()), file}},
            true};
  }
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
