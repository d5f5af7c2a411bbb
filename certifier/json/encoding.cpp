#include "certifier/json/encoding.hpp"

#include <boost/locale/utf.hpp>
#include <fmt/core.h>

#include <array>
#include <iterator>

#include "whg1/refusal.hpp"

namespace wai::json {
namespace {

namespace utf = boost::locale::utf;

std::string_view mark_of(Encoding encoding) {
  constexpr std::array<std::string_view, 4> marks{"", "\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"};
  return marks.at(static_cast<std::size_t>(encoding));
}

[[noreturn]] void refuse_at(std::size_t offset) {
  throw Refusal({}, fmt::format("byte {}", offset), "the text is not valid UTF-16, or is cut off");
}

}  // namespace

Encoding encoding_of(Bytes file) {
  for (const Encoding marked :
       {Encoding::utf8_marked, Encoding::utf16_little, Encoding::utf16_big}) {
    if (text_of(file).starts_with(mark_of(marked))) return marked;
  }
  return Encoding::utf8;
}

std::size_t mark_length(Encoding encoding) { return mark_of(encoding).size(); }

std::string from_utf16(Bytes file) {
  if (file.size() % 2 != 0) refuse_at(file.size() - 1);
  const std::size_t high = encoding_of(file) == Encoding::utf16_big ? 0 : 1;
  std::u16string units;
  for (std::size_t i = 2; i < file.size(); i += 2) {
    units += static_cast<char16_t>(file[i + high] * 256 + file[i + 1 - high]);
  }
  std::string text;
  for (auto next = units.cbegin(); next != units.cend();) {
    const auto offset = static_cast<std::size_t>(2 + 2 * (next - units.cbegin()));
    const utf::code_point code = utf::utf_traits<char16_t>::decode(next, units.cend());
    if (code == utf::illegal || code == utf::incomplete) refuse_at(offset);
    utf::utf_traits<char>::encode(code, std::back_inserter(text));
  }
  return text;
}

std::string encoded(std::string_view text, Encoding encoding) {
  std::string file(mark_of(encoding));
  if (encoding == Encoding::utf8 || encoding == Encoding::utf8_marked) return file.append(text);
  std::u16string units;
  for (const char* next = text.data(); next != text.data() + text.size();) {
    utf::utf_traits<char16_t>::encode(utf::utf_traits<char>::decode_valid(next),
                                      std::back_inserter(units));
  }
  for (const char16_t unit : units) {
    const auto high = static_cast<char>(unit / 256);
    const auto low = static_cast<char>(unit % 256);
    file += encoding == Encoding::utf16_big ? std::string{high, low} : std::string{low, high};
  }
  return file;
}

}  // namespace wai::json
