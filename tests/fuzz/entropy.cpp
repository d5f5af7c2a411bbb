// The two entropy decoders. An input is a stream, a list of choices, and then a row of bytes for
// each table. Any such bytes make valid parameters, so that the time goes into decoding; the
// target `vectors` tries invalid ones.
#include "certifier/stage/mans.hpp"
#include "certifier/stage/rans64.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace wai::fuzz {
namespace {

using stage::Integers;
using stage::StageRefusal;

struct CodedInput {
  Bytes stream;
  std::uint8_t modes;
  Bytes choices;
  std::vector<Bytes> rows{};
};

CodedInput coded_input(std::string_view input) {
  const std::vector<std::string_view> files = files_of(input);
  if (files.size() < 3 || files[1].empty()) throw Refusal("it has no table");
  CodedInput coded{bytes_of(files[0]), bytes_of(files[1]).front(), bytes_of(files[1]).subspan(1)};
  for (const std::string_view row : std::span(files).subspan(2))
    coded.rows.push_back(bytes_of(row));
  return coded;
}

Integers table_numbers(const CodedInput& coded) {
  Integers numbers;
  for (const std::uint8_t choice : coded.choices) numbers.push_back(choice % coded.rows.size());
  return numbers;
}

void test_refusal(const StageRefusal& refusal, Int128 symbols) {
  require(refusal.code != stage::StageCode::model_mismatch, "valid parameters are accepted");
  require(refusal.at >= 0 && refusal.at <= symbols, "a refusal is at a symbol, or at the end");
}

void test_spans(const stage::OrRefusal<stage::SpanSymbols>& result, const Integers& lengths) {
  Int128 total = 0;
  for (const Int128 length : lengths) total += length;
  if (const auto* refusal = std::get_if<StageRefusal>(&result))
    return test_refusal(*refusal, total);
  require(std::ranges::equal(std::get<stage::SpanSymbols>(result), lengths, {},
                             [](const auto& span) { return std::ssize(span); }),
          "each span has its length");
}

void fuzz_sgm(const CodedInput& coded) {
  constexpr std::size_t entries = 16;
  stage::SgmModel model;
  for (const Bytes row : coded.rows) {
    Integers& pmf = model.pmf.emplace_back(entries);
    pmf[0] = 256;
    for (std::size_t k = 1; k < std::min(row.size(), entries); ++k) {
      pmf[k] = std::min<Int128>(row[k], pmf[0]);
      pmf[0] -= pmf[k];
    }
    model.bounds.push_back(row.empty() ? 0 : row[0]);
  }
  stage::SgmSpan span{{}, table_numbers(coded)};
  for (const std::uint8_t choice : coded.choices) span.mask.push_back(choice < 224);
  model.spans = {span, span};
  test_spans(mans_decode(coded.stream, model), Integers(2, std::ssize(coded.choices)));
}

void fuzz_factorised(const CodedInput& coded) {
  stage::FactorisedModel model;
  for (const std::uint8_t choice : coded.choices) {
    const Bytes bytes = coded.rows[model.rows.size() % coded.rows.size()];
    Integers& row = model.rows.emplace_back(bytes.begin(), bytes.end());
    row.resize(63);
    std::ranges::sort(row);
    model.lengths.push_back(choice < 192 ? choice : Int128{1} << (choice - 192));
  }
  const auto check_count = [&](UInt128 count) {
    if (count <= 2048 * (coded.stream.size() + 9)) return;
    require(model.rows.front().back() == 0, "only an empty row gives symbols for nothing");
    throw Refusal("it has too many symbols");
  };
  test_spans(mans_decode(coded.stream, model, check_count), model.lengths);
}

}  // namespace

void fuzz_rans64(std::string_view input) {
  using stage::RansModes;
  const CodedInput coded = coded_input(input);
  std::vector<stage::RansTable> tables;
  for (const Bytes row : coded.rows) {
    Integers cdf{0};
    for (const Int128 step : row) {
      if (const Int128 next = cdf.back() + step * step + 1; next < 65536) cdf.push_back(next);
    }
    cdf.push_back(65536);
    tables.push_back({cdf, row.size() % 4 == 3 ? INT32_MAX : -std::ssize(row)});
  }
  const stage::Clamp range{-(Int128{1} << coded.modes / 8), (Int128{1} << coded.modes / 8) - 1};
  RansModes modes{RansModes::Tables::t65537,
                  coded.modes % 2 == 0 ? RansModes::End::lenient : RansModes::End::canonical,
                  coded.modes % 4 < 2 ? std::nullopt : std::optional(range)};
  const Integers reads = table_numbers(coded);
  const auto result = rans64_decode(coded.stream, tables, reads, modes);
  if (const auto* refusal = std::get_if<StageRefusal>(&result))
    return test_refusal(*refusal, reads.size());
  const auto& symbols = std::get<std::vector<std::int64_t>>(result);
  require(symbols.size() == reads.size(), "each read gives a symbol");
  const stage::Clamp allowed = modes.strict.value_or(stage::Clamp{INT32_MIN, INT32_MAX});
  for (const std::int64_t symbol : symbols)
    require(allowed.lo <= symbol && symbol <= allowed.hi, "a symbol is in its range");
  modes = {modes.tables, RansModes::End::lenient, std::nullopt};
  require(rans64_decode(coded.stream, tables, reads, modes) == result,
          "the lenient modes read alike what any mode accepts");
}

void fuzz_mans(std::string_view input) {
  const CodedInput coded = coded_input(input);
  (coded.modes % 2 == 0 ? fuzz_sgm : fuzz_factorised)(coded);
}

}  // namespace wai::fuzz
