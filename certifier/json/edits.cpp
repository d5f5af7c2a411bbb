#include "certifier/json/edits.hpp"

namespace wai::json {

std::string edited_text(const Document& document, std::vector<Edit> edits) {
  std::ranges::sort(edits, {}, &Edit::offset);
  std::string text;
  std::size_t copied = 0;
  for (const Edit& edit : edits) {
    text.append(document.text().substr(copied, edit.offset - copied)).append(edit.replacement);
    copied = edit.offset + edit.length;
  }
  return text.append(document.text().substr(copied));
}

}  // namespace wai::json
