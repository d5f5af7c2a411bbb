#include "tests/bounds/specified.hpp"

#include <boost/multiprecision/cpp_int.hpp>

namespace wai::test {
namespace {

using namespace whg1;
using Big = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                          boost::multiprecision::et_off>;
using std::max;
using std::min;

const Big zero = 0;

struct Span {
  Big lo;
  Big hi;
};

std::string text_of(const Span& x) { return "[" + x.lo.str() + ", " + x.hi.str() + "]"; }
Span hull(const Span& a, const Span& b) { return {min(a.lo, b.lo), max(a.hi, b.hi)}; }
Big two_to(std::uint32_t exponent) { return Big(1) << exponent; }
Big floor_div(const Big& a, const Big& b) { return a % b < 0 ? a / b - 1 : a / b; }
Big ceil_div(const Big& a, const Big& b) { return -floor_div(-a, b); }

Span shifted(const Span& x, std::uint32_t shift) {
  return {floor_div(x.lo, two_to(shift)), floor_div(x.hi, two_to(shift))};
}

Span clamped(const Span& x, Range range) {
  return {std::clamp<Big>(x.lo, range.lo, range.hi), std::clamp<Big>(x.hi, range.lo, range.hi)};
}

Span absolute(const Span& x) {
  if (x.lo >= 0) return x;
  return x.hi <= 0 ? Span{-x.hi, -x.lo} : Span{0, max(-x.lo, x.hi)};
}

// Each overload records what its row of §8.3 says, and adds to the "result".
class NodeRule {
 public:
  NodeRule(const LoadedGraph& loaded, const Node& node, const Table<TensorId, Span>& tensors)
      : graph_(loaded.graph),
        channels_(graph_.channels_in(node)),
        size_(loaded.plan[node.inputs[0]]) {
    for (const TensorId input : node.inputs) inputs_.push_back(tensors[input]);
    x = inputs_.front();
    y = inputs_.back();
    std::visit(*this, node.op);
  }

  std::map<std::string, Span> recorded;
  bool saturated = false;

  void operator()(const Conv& op) {
    const std::size_t length = op.weights.size() / op.out_channels;
    for (std::uint32_t o = 0; o < op.out_channels; ++o) {
      std::vector<Span> terms;
      for (std::size_t k = 0; k < length; ++k) {
        terms.push_back(record("conv.term", scale(op.weights[o * length + k], x)));
      }
      const Requant::Channel rq = op.requant.channel(o);
      requantise(record("conv.acc", partial_sums(terms, rq.pre_bias)), rq);
    }
  }

  void operator()(const ConvTranspose& op) {
    for (std::uint32_t o = 0; o < op.out_channels; ++o) {
      std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<Span>> classes;
      for (std::size_t c = 0; c < channels_; ++c) {
        std::size_t next = (c * op.out_channels + o) * op.rows.kernel * op.columns.kernel;
        for (std::uint32_t i = 0; i < op.rows.kernel; ++i) {
          for (std::uint32_t j = 0; j < op.columns.kernel; ++j) {
            classes[{i % op.rows.stride, j % op.columns.stride}].push_back(
                record("convT.term", scale(op.weights[next++], x)));
          }
        }
      }
      const Requant::Channel rq = op.requant.channel(o);
      Span acc{0, 0};
      for (const auto& one : classes) acc = hull(acc, partial_sums(one.second, rq.pre_bias));
      requantise(record("convT.acc", acc), rq);
    }
  }

  void operator()(const Rescale& op) {
    for (std::uint32_t c = 0; c < channels_; ++c) {
      const Requant::Channel rq = op.requant.channel(c);
      requantise(plus(x, {rq.pre_bias, rq.pre_bias}), rq);
    }
  }

  void operator()(const Chscale& op) {
    const Range rows = graph_.scalars[op.scalar];
    for (auto i = rows.lo * channels_; i < (rows.hi + 1) * channels_; ++i) {
      requantise(x, {op.multipliers[static_cast<std::size_t>(i)], op.shift, op.rounding});
    }
  }

  void operator()(const Mul& op) {
    for (std::uint32_t c = 0; c < channels_; ++c) {
      requantise(record("mul.p", times(x, y)), op.requant.channel(c));
    }
  }

  void operator()(const Gram& op) { products("gram", Big(size_.height) * size_.width, op.requant); }
  void operator()(const Apply& op) { products("apply", channels_ / op.groups, op.requant); }
  void operator()(const Add& /*op*/) { result(plus(x, y)); }
  void operator()(const ChunkAdd& /*op*/) { result(scale(2, x)); }
  void operator()(const Clamp& op) { result(clamped(x, op.range)); }
  void operator()(const Relu& /*op*/) { result({max(x.lo, zero), max(x.hi, zero)}); }
  void operator()(const Abs& /*op*/) { result(absolute(x)); }

  void operator()(const Leaky& op) {
    const Span p = x.lo < 0 ? scale(op.slope, {x.lo, min(x.hi, Big(-1))}) : Span{0, 0};
    record("leaky.p", p);
    if (x.lo < 0) result(shifted(p, op.shift));
    if (x.hi >= 0) result({max(x.lo, zero), x.hi});
  }

  void operator()(const Lut16& op) {
    const auto entry = [](const Big& end) { return (end + 32768).convert_to<std::size_t>(); };
    Range seen{op.table[entry(x.lo)], op.table[entry(x.lo)]};
    for (std::size_t i = entry(x.lo), last = entry(x.hi); i <= last; ++i) {
      seen = seen.joined({op.table[i], op.table[i]});
    }
    result({seen.lo, seen.hi});
  }

  void operator()(const OneOf<Concat, SubposMerge> auto& /*op*/) {
    for (const Span& input : inputs_) result(input);
  }

  void operator()(const OneOf<SubposSplit, Split, PixelShuffle, PixelUnshuffle, PadRep, CropTo,
                              Crop> auto& /*op*/) {
    result(x);
  }

  void operator()(const Fill& op) {
    const auto* value = std::get_if<std::int64_t>(&op.value);
    const Range range = value ? Range{*value, *value} : graph_.scalars[get<ScalarId>(op.value)];
    result({range.lo, range.hi});
  }

  void operator()(const Sigmoid& /*op*/) {
    exponential(absolute(x));
    record("sig.num", {0, Big(65553) * 65536});
    result({0, 65536});
  }

  void operator()(const Softmax& /*op*/) {
    record("sm.diff", {cut(x.lo - x.hi), 0});
    exponential({0, cut(x.hi - x.lo)});
    record("sm.sum", {0, Big(size_.width) * 65553});
    record("sm.num", {0, Big(65553) * 65536 + Big(size_.width) * 65553 / 2});
    result({0, 65536});
  }

  void operator()(const Elu& op) {
    exponential({max(zero, -x.hi), max(zero, -x.lo)});
    const Span p = record("elu.p", scale(op.alpha, {-65536, 17}));
    if (x.hi > 0) result({max(x.lo, Big(1)), x.hi});
    if (x.lo <= 0) result(shifted(p, 16));
  }

  void operator()(const L2norm& op) {
    const Big most = absolute(x).hi;
    record("l2.T", {0, cut(cut(Big(size_.height) * size_.width * cut(most * most)) + op.epsilon)});
    record("rsq.num", {two_to(32), two_to(32)});
    record("l2.k", {0, two_to(32) / sqrt(Big(op.epsilon))});
    record("l2.vk", {-two_to(32), two_to(32)});
    result({-65536, 65536});
  }

  void operator()(const Igdn& op) {
    const Big low = cut(x.lo * x.lo);
    const Big high = cut(x.hi * x.hi);
    const Span x2 =
        record("igdn.x2", {x.lo <= 0 && x.hi >= 0 ? zero : min(low, high), max(low, high)});
    for (std::size_t i = 0; i < channels_; ++i) {
      std::vector<Span> terms;
      Span sum{op.beta[i], op.beta[i]};
      for (std::size_t j = 0; j < channels_; ++j) {
        const Span gx2 = record("igdn.gx2", scale(op.gamma[i * channels_ + j], x2));
        terms.push_back(record("igdn.term", shifted(gx2, op.gamma_shift)));
        sum = plus(sum, terms.back());
      }
      record("igdn.N", partial_sums(terms, op.beta[i]));
      const Span r = record("igdn.r", {sqrt(max(zero, sum.lo)), sqrt(max(zero, sum.hi))});
      result(shifted(record("igdn.xr", times(x, r)), op.result_shift));
    }
  }

  void operator()(const LayernormC& op) {
    const Big count = channels_;
    const Big d = cut(x.hi - x.lo);
    const Big r0 = sqrt(Big(op.epsilon));
    const Big k = two_to(32) / r0;
    Big c = 1;
    while (c * c < count) c += 1;
    record("ln.S", {cut(count * min(zero, x.lo)), cut(count * max(zero, x.hi))});
    record("ln.m", {cut(cut(count * x.lo) - count / 2), cut(cut(count * x.hi) + count / 2)});
    record("ln.d", {cut(x.lo - x.hi), d});
    record("ln.T", {0, cut(count * cut(d * d))});
    record("ln.v", {op.epsilon, cut(cut(d * d) + op.epsilon)});
    record("rsq.num", {two_to(32), two_to(32)});
    record("ln.k", {0, k});
    const Big dk = min(cut(d * k), ceil_div(c * two_to(32) * (r0 + 1), r0));
    record("ln.dk", {-dk, dk});
    const Big n = min(cut(d * k) / 65536 + 1, c * 65536 * (r0 + 1) / r0 + 1);
    record("ln.n", {-n, n});
    for (std::size_t i = 0; i < channels_; ++i) {
      const Span ng = record("ln.ng", scale(op.gamma[i], {-n, n}));
      result(plus(shifted(ng, 16), {op.beta[i], op.beta[i]}));
    }
  }

 private:
  Big cut(const Big& value) {
    static const Big most = two_to(255);
    if (abs(value) <= most) return value;
    saturated = true;
    return value < 0 ? -most : most;
  }

  Span record(const std::string& key, const Span& span) {
    Span& kept = recorded.try_emplace(key, span).first->second;
    kept = hull(kept, span);
    return span;
  }

  void result(const Span& span) { record("result", span); }
  Span plus(const Span& a, const Span& b) { return {cut(a.lo + b.lo), cut(a.hi + b.hi)}; }
  Span times(const Span& a, const Span& b) { return hull(scale(a.lo, b), scale(a.hi, b)); }

  Span scale(const Big& w, const Span& a) {
    const Big first = cut(w * a.lo);
    const Big second = cut(w * a.hi);
    return {min(first, second), max(first, second)};
  }

  Span partial_sums(const std::vector<Span>& terms, const Big& bias) {
    Span sum{min(zero, bias), max(zero, bias)};
    for (const Span& term : terms) sum = plus(sum, {min(zero, term.lo), max(zero, term.hi)});
    return sum;
  }

  Big round(const Big& p, std::uint32_t s, Rounding mode) {
    const Big q = floor_div(p, two_to(s));
    if (s == 0 || mode == Rounding::floor) return q;
    if (mode == Rounding::half_up) return floor_div(cut(p + two_to(s - 1)), two_to(s));
    const Big r = p - q * two_to(s);
    return r > two_to(s - 1) || (r == two_to(s - 1) && q % 2 != 0) ? q + 1 : q;
  }

  void requantise(const Span& t, const Requant::Channel& rq) {
    const Span p = scale(rq.multiplier, record("rq.t", t));
    const Big a = rq.rounding != Rounding::floor && rq.shift >= 1 ? two_to(rq.shift - 1) : zero;
    record("rq.p", {p.lo, cut(p.hi + a)});
    const Span q{round(p.lo, rq.shift, rq.rounding), round(p.hi, rq.shift, rq.rounding)};
    result(record("rq.y", plus(record("rq.q", q), {rq.post_bias, rq.post_bias})));
  }

  void products(const std::string& name, const Big& length, const Requant& requant) {
    const Span term = record(name + ".term", times(x, y));
    const Span acc{cut(length * min(zero, term.lo)), cut(length * max(zero, term.hi))};
    requantise(record(name + ".acc", acc), requant.channel(0));
  }

  void exponential(const Span& u) {
    record("exp.negx", u);
    record("exp.nl", {u.lo / 45426 * 45426, u.hi / 45426 * 45426});
    record("exp.t2", {Big(43245) * 43245, Big(88670) * 88670});
    record("exp.c", {0, Big(88670) * 88670 / 65536 * 23495});
  }

  const Graph& graph_;
  std::uint32_t channels_;
  Size size_;
  std::vector<Span> inputs_;
  Span x;
  Span y;
};

Span after_policy(const Span& result, const TensorDecl& tensor) {
  if (tensor.policy == Policy::derived) return result;
  if (tensor.policy == Policy::saturate) return clamped(result, tensor.range);
  return {max<Big>(result.lo, tensor.range.lo), min<Big>(result.hi, tensor.range.hi)};
}

}  // namespace

std::vector<NodeText> specified_bounds(const LoadedGraph& loaded) {
  const Graph& graph = loaded.graph;
  Table<TensorId, Span> tensors;
  for (const TensorDecl& tensor : graph.tensors) tensors.add({tensor.range.lo, tensor.range.hi});
  std::vector<NodeText> nodes;
  for (const Node& node : graph.nodes) {
    const NodeRule rule(loaded, node, tensors);
    NodeText& text = nodes.emplace_back();
    for (const auto& [key, span] : rule.recorded) text[key] = text_of(span);
    if (rule.saturated) text["saturated"] = "";
    for (std::size_t k = 0; k < node.outputs.size(); ++k) {
      const TensorId id = node.outputs[k];
      tensors[id] = after_policy(rule.recorded.at("result"), graph.tensors[id]);
      text["out " + std::to_string(k)] = text_of(tensors[id]);
    }
  }
  return nodes;
}

}  // namespace wai::test
