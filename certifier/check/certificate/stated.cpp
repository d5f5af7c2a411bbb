#include "certifier/check/certificate/stated.hpp"

#include <fmt/core.h>

#include "certifier/check/certificate/operator_keys.hpp"
#include "certifier/lower/lower.hpp"
#include "report/certificate.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

using bounds::Interval;
using bounds::Number;
using json::Kind;
using json::Value;

constexpr Range any_u32{0, std::numeric_limits<std::uint32_t>::max()};

[[noreturn]] void malformed(const Value& value, std::string reason) {
  throw Malformed(value.pointer(), value.offset(), std::move(reason));
}

Value expect(const Value& value, Kind kind, std::string_view what) {
  if (!value.is(kind)) malformed(value, fmt::format("{} is needed here", what));
  return value;
}

Value member(const Value& object, std::string_view key) {
  if (const auto found = expect(object, Kind::object, "an object").find(key)) return *found;
  throw Malformed(object.pointer() + json::pointer_step(key), object.offset(),
                  fmt::format("the member \"{}\" is missing", key));
}

json::Children items(const Value& array) { return expect(array, Kind::array, "a list").items(); }

json::Children some_items(const Value& array) {
  if (items(array).empty()) malformed(array, "the list is empty");
  return array.items();
}

std::string_view text(const Value& value) {
  return expect(value, Kind::string, "a string").string();
}

std::string plain_text(const Value& value) {
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < 0x20; };
  if (std::ranges::any_of(text(value), is_control))
    malformed(value, "it holds a control character");
  return std::string(value.string());
}

std::string digest(const Value& value) {
  const std::string_view digits = text(value);
  if (digits.size() != 64 || digits.find_first_not_of("0123456789abcdef") != digits.npos) {
    malformed(value, "a digest is 64 hex digits in lower case");
  }
  return std::string(digits);
}

Number number(const Value& value) {
  const auto parsed = value.is(Kind::string) ? Number::parse(value.string()) : std::nullopt;
  if (!parsed) {
    malformed(value,
              "an integer within 2^255 is needed, as a string of digits with no leading zero");
  }
  return *parsed;
}

std::int64_t integer(const Value& value, Range allowed) {
  const Number parsed = number(value);
  if (!Interval::of(allowed).holds(parsed)) {
    malformed(value, fmt::format("it must lie in [{}, {}]", allowed.lo, allowed.hi));
  }
  return static_cast<std::int64_t>(parsed.small());
}

std::uint32_t count(const Value& value, Range allowed = any_u32) {
  return static_cast<std::uint32_t>(integer(value, allowed));
}

Interval interval(const Value& object) {
  Interval read{number(member(object, "lo")), number(member(object, "hi"))};
  if (read.lo > read.hi) malformed(object, "lo is above hi in " + to_text(read));
  return read;
}

Range declared_range(const Value& object) {
  interval(object);
  return {integer(object.at("lo"), json::any_int64), integer(object.at("hi"), json::any_int64)};
}

// The words `saturate` and `state` are our reading, so any unknown word is taken for them.
whg1::Policy policy(const Value& value) {
  if (text(value) == "derived") return whg1::Policy::derived;
  return text(value) == "check" ? whg1::Policy::check : whg1::Policy::saturate;
}

StatedInput read_input(const Value& input) {
  const bool is_data = text(member(input, "kind")) == "data";
  return {{count(member(input, "tensor"))},
          declared_range(input),
          {count(member(input, "max_h")), count(member(input, "max_w"))},
          is_data ? whg1::InputKind::data : whg1::InputKind::state,
          policy(member(input, "policy"))};
}

// What is missing or malformed here shows as a difference from the certificate written again, in
// the class that it has on this operator.
void read_mac(const std::optional<Value>& mac, StatedNode& node) {
  const auto bits = [](const std::optional<Value>& value, Int128 most) {
    const auto parsed =
        value && value->is(Kind::string) ? Number::parse(value->string()) : std::nullopt;
    return Bits{static_cast<std::uint32_t>(min(max(parsed.value_or(1), 1), most).small())};
  };
  const std::size_t inputs = whg1::info_of(node.op).least_inputs;
  for (std::size_t i = 0; i < inputs; ++i) {
    const auto stated = item_of(member_of(mac, "a_bits"), i);
    node.bounds.input_bits.push_back(bits(stated, Number::limit_exponent + 2));
  }
  if (inputs == 1) node.bounds.weight_bits = bits(member_of(mac, "w_bits"), 64);
}

StatedNode read_node(const Value& object) {
  const Value name = member(object, "op");
  const auto op = whg1::operator_named(text(name));
  if (!op) {
    malformed(name,
              fmt::format("\"{}\" is no operator of wai-ops/1", report::shortened(text(name))));
  }
  StatedNode node{*op, {}};
  const Value intermediates = member(object, "intermediates");
  for (const whg1::Key key : keys_of(*op)) {
    node.bounds.intermediates.record(key, {}, interval(member(intermediates, name_of(key))));
  }
  const Value outputs = member(object, "out");
  if (const std::size_t needed = whg1::info_of(*op).outputs; items(outputs).count() != needed) {
    malformed(outputs, fmt::format("{} has {}", text(name), report::counted(needed, "output")));
  }
  for (const Value output : outputs.items()) {
    node.bounds.outputs.push_back({{count(member(output, "tensor"))},
                                   policy(member(output, "policy")),
                                   interval(member(output, "result")),
                                   interval(output)});
  }
  node.bounds.saturated =
      expect(member(object, "saturated"), Kind::boolean, "true or false").boolean();
  for (const Value key : items(member(object, "acc32_params"))) {
    node.bounds.broken_parameters.push_back({key.is(Kind::string) ? key.string() : "?"});
  }
  if (whg1::sum_keys_of(*op)) read_mac(object.find("mac"), node);
  return node;
}

StatedGraph read_graph(const Value& object, report::Verdict& verdict) {
  StatedGraph graph;
  graph.name = plain_text(member(object, "name"));
  graph.digest = digest(member(object, "graph_sha256"));
  for (const Value input : some_items(member(object, "inputs"))) {
    const auto position = static_cast<std::uint32_t>(graph.inputs.size());
    verdict.add_input(graph.name, position, graph.inputs.emplace_back(read_input(input)).range);
  }
  for (const Value scalar : items(member(object, "scalars"))) {
    const ScalarId id = graph.scalars.add(declared_range(scalar));
    verdict.add_scalar(graph.name, id, graph.scalars[id]);
  }
  for (const Value node : some_items(member(object, "nodes"))) {
    const NodeId id = graph.nodes.add(read_node(node));
    verdict.add_node(graph.name, id, graph.nodes[id].op, graph.nodes[id].bounds);
  }
  return graph;
}

void write_graph(report::JsonWriter& json, const StatedGraph& graph) {
  json.begin_object().key("graph_sha256").string(graph.digest).key("inputs").begin_array();
  for (const StatedInput& input : graph.inputs) {
    json.begin_object().key("hi").decimal(input.range.hi).key("kind").string(name_of(input.kind));
    json.key("lo").decimal(input.range.lo).key("max_h").decimal(input.max_size.height);
    json.key("max_w").decimal(input.max_size.width).key("policy").string(name_of(input.policy));
    json.key("tensor").decimal(input.tensor.value).end_object();
  }
  json.end_array().key("name").string(graph.name).key("nodes").begin_array();
  for (NodeId id; id < graph.nodes.end_id(); ++id.value) {
    report::write_node(json, id, graph.nodes[id].op, graph.nodes[id].bounds);
  }
  json.end_array().key("scalars").begin_array();
  for (const Range& scalar : graph.scalars) {
    json.begin_object().key("hi").decimal(scalar.hi).key("lo").decimal(scalar.lo).end_object();
  }
  json.end_array().end_object();
}

}  // namespace

StatedCertificate read_certificate(std::shared_ptr<const json::Document> document) {
  const Value root = document->root();
  refuse_other_version(root);
  StatedCertificate stated;
  stated.document = std::move(document);
  stated.capability = plain_text(member(root, "capability"));
  stated.lowering = text(member(root, "lowering"));
  try {
    check_lowering(stated.lowering);
  } catch (const Refusal& refusal) {
    throw refusal.within("/lowering");
  }
  stated.set_digest = digest(member(root, "set_sha256"));
  for (const Value graph : some_items(member(root, "graphs"))) {
    stated.graphs.push_back(read_graph(graph, stated.verdict));
  }
  return stated;
}

std::string write_certificate(const StatedCertificate& stated) {
  std::string written;
  report::JsonWriter json(written);
  json.begin_object().key("capability").string(stated.capability);
  json.key("certificate").string(report::certificate_kind).key("graphs").begin_array();
  for (const StatedGraph& graph : stated.graphs) write_graph(json, graph);
  json.end_array().key("lowering").string(stated.lowering);
  json.key("set_sha256").string(stated.set_digest);
  report::write_verdict(json.key("verdict"), stated.verdict);
  json.end_object();
  return written;
}

void refuse_other_version(const Value& root) {
  const auto kind = member_of(root, "certificate");
  if (!kind || !kind->is(Kind::string) || kind->string() == report::certificate_kind) return;
  throw Refusal(
      {}, "/certificate",
      fmt::format("it is a \"{}\" certificate, and this program knows only \"{}\"; a later "
                  "wai-certify may read it",
                  report::shortened(kind->string()), report::certificate_kind));
}

std::optional<Value> member_of(const std::optional<Value>& parent, std::string_view key) {
  return parent && parent->is(Kind::object) ? parent->find(key) : std::nullopt;
}

std::optional<Value> item_of(const std::optional<Value>& parent, std::size_t position) {
  if (!parent || !parent->is(Kind::array)) return std::nullopt;
  for (const Value item : parent->items()) {
    if (position-- == 0) return item;
  }
  return std::nullopt;
}

std::string_view text_at(const std::optional<Value>& parent, std::string_view key) {
  const auto value = member_of(parent, key);
  return value && value->is(Kind::string) ? value->string() : std::string_view();
}

}  // namespace wai::certifier
