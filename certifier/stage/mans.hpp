// The entropy decoder with two 8-bit states, which reads its memory backwards.
#pragma once

#include "certifier/stage/stage.hpp"

namespace wai::stage {

// A list of symbols for each span.
using SpanSymbols = std::vector<std::vector<std::int16_t>>;

// In the mode `sgm`, each position names its table.
struct SgmSpan {
  std::vector<bool> mask;  // false where nothing is coded
  Integers sigma;
};

struct SgmModel {
  std::vector<Integers> pmf;
  Integers bounds;
  std::vector<SgmSpan> spans;
};

// In the factorised mode, each span has a row that changes the one table.
struct FactorisedModel {
  std::vector<Integers> rows;
  Integers lengths;  // none is negative
};

OrRefusal<SpanSymbols> mans_decode(Bytes memory, const SgmModel& model);
// A length is a bare count, and a step may read no bit. So `check_count` is called as the symbols
// grow, and a memory that runs out first gives its refusal however long the span is.
OrRefusal<SpanSymbols> mans_decode(Bytes memory, const FactorisedModel& model,
                                   const CheckCount& check_count);

}  // namespace wai::stage
