#include <fmt/format.h>

#include "certifier/certificate/certificate.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

using bounds::Interval;
using bounds::Number;
using json::Kind;
using json::Value;

constexpr Range any_u32{0, std::numeric_limits<std::uint32_t>::max()};

Value member(const Value& object, std::string_view key) {
  if (const auto found = object.find(key)) return *found;
  throw Refusal(fmt::format("the member \"{}\" is missing", key))
      .at(object.pointer() + json::pointer_step(key), object.position());
}

json::Children some_items(const Value& array) {
  if (array.items().empty()) array.refuse("the list is empty");
  return array.items();
}

std::string plain_text(const Value& value) {
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < 0x20; };
  if (std::ranges::any_of(value.string(), is_control)) value.refuse("it holds a control character");
  return std::string(value.string());
}

std::string digest(const Value& value) {
  const std::string_view digits = value.string();
  if (digits.size() != 64 || digits.find_first_not_of("0123456789abcdef") != digits.npos) {
    value.refuse("a digest is 64 hex digits in lower case");
  }
  return std::string(digits);
}

Number number(const Value& value) {
  const auto parsed = value.is(Kind::string) ? Number::parse(value.string()) : std::nullopt;
  if (!parsed) {
    value.refuse("an integer within 2^255 is needed, as a string of digits with no leading zero");
  }
  return *parsed;
}

std::int64_t integer(const Value& value, Range allowed) {
  const Number parsed = number(value);
  if (!Interval::of(allowed).holds(parsed)) {
    value.refuse(fmt::format("it must lie in [{}, {}]", allowed.lo, allowed.hi));
  }
  return static_cast<std::int64_t>(parsed.small());
}

std::uint32_t count(const Value& value, Range allowed = any_u32) {
  return static_cast<std::uint32_t>(integer(value, allowed));
}

Interval interval(const Value& object) {
  Interval read{number(member(object, "lo")), number(member(object, "hi"))};
  if (read.lo > read.hi) object.refuse("lo is above hi in " + to_text(read));
  return read;
}

Range declared_range(const Value& object) {
  interval(object);
  return {integer(object.at("lo"), any_int64), integer(object.at("hi"), any_int64)};
}

// The words `saturate` and `state` are our reading, so any unknown word is taken for them.
whg1::Policy policy(const Value& value) {
  if (value.string() == "derived") return whg1::Policy::derived;
  return value.string() == "check" ? whg1::Policy::check : whg1::Policy::saturate;
}

report::CertifiedInput read_input(const Value& input) {
  const bool is_data = member(input, "kind").string() == "data";
  return {{count(member(input, "tensor"))},
          declared_range(input),
          {count(member(input, "max_h")), count(member(input, "max_w"))},
          is_data ? whg1::InputKind::data : whg1::InputKind::state,
          policy(member(input, "policy"))};
}

// What is missing or malformed here shows as a difference from the certificate written again, in
// the class that it has on this operator.
void read_mac(const std::optional<Value>& mac, bounds::NodeBounds& node) {
  const auto bits = [](const std::optional<Value>& value, Int128 most) {
    const auto parsed =
        value && value->is(Kind::string) ? Number::parse(value->string()) : std::nullopt;
    return Bits{static_cast<std::uint32_t>(min(max(parsed.value_or(1), 1), most).small())};
  };
  const std::size_t inputs = node.info().least_inputs;
  for (std::size_t i = 0; i < inputs; ++i) {
    const auto stated = item_of(member_of(mac, "a_bits"), i);
    node.input_bits.push_back(bits(stated, Number::limit_exponent + 2));
  }
  if (inputs == 1) node.weight_bits = bits(member_of(mac, "w_bits"), 64);
}

bounds::NodeBounds read_node(const Value& object) {
  const Value name = member(object, "op");
  const auto op = whg1::operator_named(name.string());
  if (!op) {
    name.refuse(
        fmt::format("\"{}\" is no operator of wai-ops/1", report::shortened(name.string())));
  }
  bounds::NodeBounds node;
  node.op = whg1::OpCode(*op);
  const Value intermediates = member(object, "intermediates");
  for (const whg1::KeyInfo& info : whg1::key_table) {
    if (node.info().keys.has(info.key))
      node.intermediates.record(info.key, {}, interval(member(intermediates, info.name)));
  }
  const Value outputs = member(object, "out");
  if (const std::size_t needed = whg1::info_of(*op).outputs; outputs.items().count() != needed) {
    outputs.refuse(fmt::format("{} has {}", name.string(), report::counted(needed, "output")));
  }
  for (const Value output : outputs.items()) {
    node.outputs.push_back({{count(member(output, "tensor"))},
                            policy(member(output, "policy")),
                            interval(member(output, "result")),
                            interval(output)});
  }
  node.saturated = member(object, "saturated").boolean();
  for (const Value key : member(object, "acc32_params").items()) {
    node.broken_parameters.push_back({std::string(key.is(Kind::string) ? key.string() : "?")});
  }
  if (whg1::sum_keys_of(*op)) read_mac(object.find("mac"), node);
  return node;
}

report::CertifiedRole read_role(const Value& object) {
  const std::string name = plain_text(member(object, "name"));
  report::CertifiedGraph graph{digest(member(object, "graph_sha256"))};
  for (const Value input : some_items(member(object, "inputs")))
    graph.inputs.push_back(read_input(input));
  for (const Value scalar : member(object, "scalars").items())
    graph.scalars.add(declared_range(scalar));
  for (const Value node : some_items(member(object, "nodes"))) graph.nodes.add(read_node(node));
  return {name, std::make_shared<const report::CertifiedGraph>(std::move(graph))};
}

}  // namespace

report::Certificate read_certificate(const Value& root) {
  report::Certificate stated;
  stated.capability = plain_text(member(root, "capability"));
  stated.lowering = member(root, "lowering").string();
  stated.set_digest = digest(member(root, "set_sha256"));
  for (const Value graph : some_items(member(root, "graphs")))
    stated.roles.push_back(read_role(graph));
  return stated;
}

}  // namespace wai::certifier
