#include "certifier/json/encoding.hpp"

#include <boost/endian/conversion.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>

#include <array>
#include <cstring>

#include "whg1/refusal.hpp"

namespace wai::json {
namespace {

using boost::locale::conv::utf_to_utf;

std::string_view mark_of(Encoding encoding) {
  constexpr std::array<std::string_view, 4> marks{"", "\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"};
  return marks.at(static_cast<std::size_t>(encoding));
}

Encoding remove_mark(std::string_view& file) {
  for (const Encoding marked :
       {Encoding::utf8_marked, Encoding::utf16_little, Encoding::utf16_big}) {
    if (!file.starts_with(mark_of(marked))) continue;
    file.remove_prefix(mark_of(marked).size());
    return marked;
  }
  return Encoding::utf8;
}

// Between a file's byte order and the machine's, either way.
std::u16string reordered(std::u16string units, Encoding encoding) {
  if (encoding == Encoding::utf16_big)
    std::ranges::for_each(units, boost::endian::endian_reverse_inplace<char16_t>);
  return units;
}

std::u16string units_of(std::string_view bytes, Encoding encoding) {
  std::u16string units(bytes.size() / 2, 0);
  std::memcpy(units.data(), bytes.data(), 2 * units.size());
  return reordered(std::move(units), encoding);
}

}  // namespace

Text decoded(certifier::SharedBlob file) {
  std::string_view bytes = file->text();
  const Encoding encoding = remove_mark(bytes);
  if (encoding <= Encoding::utf8_marked) return {encoding, std::move(file), bytes};

  // The conversion drops what is not valid, so the way back shows where that is.
  const std::u16string units = units_of(bytes, encoding);
  const std::string text = utf_to_utf<char>(units);
  const auto valid = std::ranges::mismatch(units, utf_to_utf<char16_t>(text)).in1 - units.begin();
  if (2 * valid != std::ssize(bytes)) {
    throw Refusal({}, fmt::format("byte {}", 2 + 2 * valid),
                  "the text is not valid UTF-16, or is cut off");
  }
  file = certifier::Blob::copy_of(bytes_of(text));
  return {encoding, file, file->text()};
}

std::string encoded(std::string_view text, Encoding encoding) {
  std::string file(mark_of(encoding));
  if (encoding <= Encoding::utf8_marked) return file.append(text);
  const std::u16string units = reordered(utf_to_utf<char16_t>(std::string(text)), encoding);
  return file.append(reinterpret_cast<const char*>(units.data()), 2 * units.size());
}

std::string start_of_text(Bytes file) {
  constexpr std::size_t length = 4096;
  std::string_view bytes = text_of(file);
  const Encoding encoding = remove_mark(bytes);
  std::string converted;
  if (encoding > Encoding::utf8_marked)
    bytes = converted = utf_to_utf<char>(units_of(bytes.substr(0, 16 * length), encoding));
  return std::string(
      bytes.substr(std::min(bytes.find_first_not_of(" \t\r\n"), bytes.size()), length));
}

}  // namespace wai::json
