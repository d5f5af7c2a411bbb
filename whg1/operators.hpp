// The 30 operators of wai-ops/1 and their parameters.
#pragma once

#include <array>
#include <optional>
#include <utility>
#include <variant>

#include "whg1/int_array.hpp"
#include "whg1/keys.hpp"

namespace wai::whg1 {

// Each enumerator's value is its code in the file. A file may have the first three roundings,
// and an imported graph `twice` too; the others are those of some hardware.
enum class Rounding : std::uint8_t {
  floor,
  half_up,
  half_even,
  half_away,
  to_zero,
  twice,
  float32,
  nearest
};
enum class BiasKind : std::uint8_t { none, pre, post };
enum class Spread : std::uint8_t { none, shared, per_channel };

constexpr Rounding last_standard_rounding = Rounding::half_even;
// `twice` is half_up by this many bits, and then half_away by the rest of the shift, if any is
// left.
constexpr std::uint32_t first_of_two_shifts = 31;
constexpr std::array<std::string_view, 8> rounding_names{
    "floor", "half_up", "half_even", "half_away", "to_zero", "double", "float32", "nearest"};

inline std::string_view name_of(Rounding rounding) {
  return rounding_names.at(static_cast<std::size_t>(rounding));
}

// The RQ block: R((v + pre) * multiplier, shift, rounding) + post.
struct Requant {
  struct Channel {
    std::int64_t multiplier = 1;
    std::uint32_t shift = 0;
    Rounding rounding = Rounding::floor;
    std::int64_t pre_bias = 0;
    std::int64_t post_bias = 0;
    // The bits that the rounding constant is for.
    std::uint32_t first_shift() const {
      return rounding == Rounding::twice ? first_of_two_shifts : shift;
    }
    bool operator==(const Channel&) const = default;
  };

  Rounding rounding = Rounding::floor;
  BiasKind bias_kind = BiasKind::none;
  Spread multiplier_spread = Spread::none;
  Spread shift_spread = Spread::shared;
  IntArray multipliers{};
  IntArray shifts{};
  IntArray biases{};

  // Its rounding is `twice` only if it really rounds twice.
  Channel channel(std::uint32_t index) const;
  // True when no stored array tells the channels apart.
  bool uniform() const;
};

struct Size {
  std::uint32_t height = 0;
  std::uint32_t width = 0;

  bool operator==(const Size&) const = default;
};

// A convolution's geometry along the height or the width.
struct Axis {
  std::uint32_t kernel = 1;
  std::uint32_t stride = 1;
  std::uint32_t pad = 0;
  std::uint32_t output_pad = 0;  // conv_transpose only
};

struct Conv {
  std::uint32_t out_channels = 1;
  std::uint32_t groups = 1;
  Axis rows{};
  Axis columns{};
  Requant requant{};
  IntArray weights{};  // [out_channels][C / groups][kh][kw]
};

struct ConvTranspose {
  std::uint32_t out_channels = 1;
  Axis rows{};
  Axis columns{};
  Requant requant{};
  IntArray weights{};  // [C][out_channels][kh][kw]
};

struct Rescale {
  Requant requant{};
};

struct Chscale {
  ScalarId scalar{};
  std::uint32_t rows = 1;
  Rounding rounding = Rounding::floor;
  std::uint8_t shift = 0;
  IntArray multipliers{};  // [rows][C]

  Requant::Channel channel(std::size_t row, std::uint32_t index) const;
};

struct Lut16 {
  static constexpr std::size_t entries = 65536;
  static constexpr std::int64_t zero_entry = 32768;
  std::int8_t in_exponent = 0;
  std::int8_t out_exponent = 0;
  IntArray table{};
};

struct Add {};
struct Concat {};
struct ChunkAdd {};
struct Relu {};
struct CropTo {};
struct Abs {};
struct Softmax {};
struct Sigmoid {};

struct Split {
  std::uint32_t start = 0;
  std::uint32_t count = 1;
};

struct PixelShuffle {
  std::uint32_t factor = 1;
};

struct PixelUnshuffle {
  std::uint32_t factor = 1;
};

struct Clamp {
  Range range{};
};

struct Leaky {
  std::int64_t slope = 0;
  std::uint32_t shift = 0;
};

struct PadRep {
  std::uint32_t multiple = 1;
};

struct Mul {
  Requant requant{};
};

struct Igdn {
  std::uint32_t gamma_shift = 0;   // gf
  std::uint32_t result_shift = 0;  // frac
  IntArray gamma{};                // [C][C]
  IntArray beta{};
};

// A constant, or the value that a decode gives to a scalar.
using Operand = std::variant<std::int64_t, ScalarId>;

struct Crop {
  Operand top{};
  Operand left{};
  Operand height{};
  Operand width{};
};

using SubposOrder = std::array<std::uint8_t, 4>;

struct SubposSplit {
  SubposOrder order{0, 1, 2, 3};
};

struct SubposMerge {
  SubposOrder order{0, 1, 2, 3};
};

struct Fill {
  Operand value{};
};

struct LayernormC {
  std::uint64_t epsilon = 1;
  IntArray gamma{};
  IntArray beta{};
};

struct L2norm {
  std::uint64_t epsilon = 1;
};

struct Elu {
  std::int64_t alpha = 0;
};

struct Gram {
  std::uint32_t groups = 1;
  Requant requant{};
};

struct Apply {
  std::uint32_t groups = 1;
  Requant requant{};
};

// In the order of the file's codes, which start at 1.
using Operator = std::variant<Conv, Rescale, Chscale, Lut16, Add, Concat, ChunkAdd, Split,
                              PixelShuffle, PixelUnshuffle, Clamp, Relu, Leaky, PadRep, CropTo, Mul,
                              ConvTranspose, Igdn, Abs, Crop, SubposSplit, SubposMerge, Fill,
                              LayernormC, L2norm, Softmax, Sigmoid, Elu, Gram, Apply>;

template <class Op>
concept Convolution = OneOf<Op, Conv, ConvTranspose>;

template <class Op>
concept HasRequant = OneOf<Op, Conv, ConvTranspose, Rescale, Mul, Gram, Apply>;

template <class Op>
concept NoParameters = OneOf<Op, Add, Concat, ChunkAdd, Relu, CropTo, Abs, Softmax, Sigmoid>;

// What the standard says of an operator apart from its parameters and its rule.
struct OperatorInfo {
  std::string_view name;
  std::uint8_t least_inputs = 1;
  std::uint8_t most_inputs = 1;
  KeySet keys{};                                 // the intermediates that its rule records (§8.3)
  std::array<std::string_view, 4> parameters{};  // its conditions of acc32 (§7.2), in key order
  std::uint8_t outputs = 1;
  bool divides = false;
  bool takes_root = false;
};

constexpr std::size_t operator_count = std::variant_size_v<Operator>;

const OperatorInfo& info_of(const Operator& op);
inline std::string_view name_of(const Operator& op) { return info_of(op).name; }
inline std::uint8_t code_of(const Operator& op) {
  return static_cast<std::uint8_t>(op.index() + 1);
}

// Which operator it is, without its parameters.
class OpCode {
 public:
  explicit OpCode(const Operator& op = {}) : index_(static_cast<std::uint8_t>(op.index())) {}

  // With default parameters, to visit or to look up.
  const Operator& blank() const;

 private:
  std::uint8_t index_;
};

// The operator of that code or name, with default parameters.
std::optional<Operator> operator_with_code(std::size_t code);
std::optional<Operator> operator_named(std::string_view name);

// The operator's RQ block, or null when it has none.
const Requant* requant_of(const Operator& op);
inline Requant* requant_of(Operator& op) {
  return const_cast<Requant*>(requant_of(std::as_const(op)));
}

}  // namespace wai::whg1
