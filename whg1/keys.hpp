// The named intermediates, shared by the bounds pass, the evaluator, the certificate and the audit.
#pragma once

#include <array>
#include <bit>
#include <optional>

#include "whg1/types.hpp"

namespace wai::whg1 {

// What decides an interval's allowed width in a profile (§7).
enum class WidthClass : std::uint8_t { tensor, acc, wide, product };

enum class Key : std::uint8_t {
  apply_acc,
  apply_term,
  conv_acc,
  conv_term,
  convt_acc,
  convt_term,
  elu_p,
  exp_c,
  exp_negx,
  exp_nl,
  exp_t2,
  gram_acc,
  gram_term,
  igdn_norm,
  igdn_gx2,
  igdn_r,
  igdn_term,
  igdn_x2,
  igdn_xr,
  l2_total,
  l2_k,
  l2_vk,
  leaky_p,
  ln_sum,
  ln_total,
  ln_d,
  ln_dk,
  ln_k,
  ln_m,
  ln_n,
  ln_ng,
  ln_v,
  mul_p,
  rq_p,
  rq_q,
  rq_t,
  rq_y,
  rsq_num,
  sig_num,
  sm_diff,
  sm_num,
  sm_sum,
};

struct KeyInfo {
  Key key;
  std::string_view name;
  WidthClass width_class;
  std::string_view description;
};

inline constexpr auto key_table = std::to_array<KeyInfo>({
    {Key::apply_acc, "apply.acc", WidthClass::acc, "a partial sum of apply's products"},
    {Key::apply_term, "apply.term", WidthClass::acc, "one product of apply's sum"},
    {Key::conv_acc, "conv.acc", WidthClass::acc, "a partial sum, with or without the pre bias"},
    {Key::conv_term, "conv.term", WidthClass::acc, "one weight times one activation"},
    {Key::convt_acc, "convT.acc", WidthClass::acc, "a partial sum, with or without the pre bias"},
    {Key::convt_term, "convT.term", WidthClass::acc, "one weight times one activation"},
    {Key::elu_p, "elu.p", WidthClass::wide, "alpha * (exp(x) - 2^16)"},
    {Key::exp_c, "exp.c", WidthClass::acc, "23495 * (t^2 >> 16)"},
    {Key::exp_negx, "exp.negx", WidthClass::acc, "the exponential's argument, negated"},
    {Key::exp_nl, "exp.nl", WidthClass::acc, "the whole multiples of ln 2 in the argument"},
    {Key::exp_t2, "exp.t2", WidthClass::acc, "the square of the reduced argument t"},
    {Key::gram_acc, "gram.acc", WidthClass::acc, "a partial sum of gram's products"},
    {Key::gram_term, "gram.term", WidthClass::acc, "one product of gram's sum"},
    {Key::igdn_norm, "igdn.N", WidthClass::wide, "a partial sum of the norm"},
    {Key::igdn_gx2, "igdn.gx2", WidthClass::product, "gamma * x^2"},
    {Key::igdn_r, "igdn.r", WidthClass::acc, "the root of the norm"},
    {Key::igdn_term, "igdn.term", WidthClass::wide, "gamma * x^2 >> gf"},
    {Key::igdn_x2, "igdn.x2", WidthClass::wide, "x^2"},
    {Key::igdn_xr, "igdn.xr", WidthClass::wide, "x times the root"},
    {Key::l2_total, "l2.T", WidthClass::wide, "a partial sum of the squares and eps"},
    {Key::l2_k, "l2.k", WidthClass::acc, "the reciprocal root k"},
    {Key::l2_vk, "l2.vk", WidthClass::wide, "x * k"},
    {Key::leaky_p, "leaky.p", WidthClass::acc, "a negative x times the slope"},
    {Key::ln_sum, "ln.S", WidthClass::wide, "a partial sum of the channels"},
    {Key::ln_total, "ln.T", WidthClass::wide, "a partial sum of the squared deviations"},
    {Key::ln_d, "ln.d", WidthClass::acc, "the deviation d from the mean"},
    {Key::ln_dk, "ln.dk", WidthClass::wide, "d * k"},
    {Key::ln_k, "ln.k", WidthClass::acc, "the reciprocal root k"},
    {Key::ln_m, "ln.m", WidthClass::wide, "the sum with its rounding constant"},
    {Key::ln_n, "ln.n", WidthClass::acc, "the normalised value n"},
    {Key::ln_ng, "ln.ng", WidthClass::wide, "n * gamma"},
    {Key::ln_v, "ln.v", WidthClass::wide, "the variance plus eps"},
    {Key::mul_p, "mul.p", WidthClass::acc, "x * y"},
    {Key::rq_p, "rq.p", WidthClass::product,
     "t * multiplier, with or without the rounding constant"},
    {Key::rq_q, "rq.q", WidthClass::acc, "the rounded, shifted product"},
    {Key::rq_t, "rq.t", WidthClass::acc, "the value t to requantise, with its pre bias"},
    {Key::rq_y, "rq.y", WidthClass::acc, "the requantised value, with its post bias"},
    {Key::rsq_num, "rsq.num", WidthClass::acc, "the reciprocal root's dividend, 2^32"},
    {Key::sig_num, "sig.num", WidthClass::acc, "sigmoid's dividend"},
    {Key::sm_diff, "sm.diff", WidthClass::acc, "x less the row's maximum"},
    {Key::sm_num, "sm.num", WidthClass::acc, "softmax's dividend"},
    {Key::sm_sum, "sm.sum", WidthClass::acc, "a partial sum of the exponentials"},
});

// So the order of the enumerators is the certificate's key order, and each finds its own row.
static_assert(std::ranges::is_sorted(key_table, {}, &KeyInfo::name));
static_assert(std::ranges::is_sorted(key_table, {}, &KeyInfo::key));
static_assert(static_cast<std::size_t>(key_table.back().key) + 1 == key_table.size());

constexpr const KeyInfo& info_of(Key key) { return key_table.at(static_cast<std::size_t>(key)); }
constexpr std::string_view name_of(Key key) { return info_of(key).name; }

constexpr std::optional<Key> key_named(std::string_view name) {
  for (const KeyInfo& info : key_table) {
    if (info.name == name) return info.key;
  }
  return std::nullopt;
}

class KeySet {
 public:
  constexpr KeySet() = default;
  // The keys of one family, such as "rq" for rq.p, rq.q, rq.t and rq.y.
  consteval explicit KeySet(std::string_view family) {
    for (const KeyInfo& info : key_table) {
      if (info.name.starts_with(family) && info.name[family.size()] == '.') mask_ |= bit(info.key);
    }
  }

  constexpr bool has(Key key) const { return (mask_ & bit(key)) != 0; }
  constexpr std::size_t size() const { return static_cast<std::size_t>(std::popcount(mask_)); }
  constexpr KeySet operator|(KeySet other) const {
    other.mask_ |= mask_;
    return other;
  }

 private:
  static constexpr std::uint64_t bit(Key key) { return 1ULL << static_cast<unsigned>(key); }

  std::uint64_t mask_ = 0;
};

// The two keys of an operator that multiplies and accumulates.
struct SumKeys {
  Key term;
  Key acc;
};

constexpr SumKeys conv_keys{Key::conv_term, Key::conv_acc};
constexpr SumKeys conv_transpose_keys{Key::convt_term, Key::convt_acc};
constexpr SumKeys gram_keys{Key::gram_term, Key::gram_acc};
constexpr SumKeys apply_keys{Key::apply_term, Key::apply_acc};

constexpr bool is_accumulator(Key key) {
  return key == conv_keys.acc || key == conv_transpose_keys.acc || key == gram_keys.acc ||
         key == apply_keys.acc;
}

}  // namespace wai::whg1
