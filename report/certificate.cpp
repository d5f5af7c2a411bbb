#include "report/certificate.hpp"

#include "report/json_writer.hpp"

namespace wai::report {
namespace {

using bounds::Profile;

void add_to_verdict(const CertifiedRole& role, Verdict& verdict) {
  const CertifiedGraph& graph = *role.graph;
  const auto judge = [&](const auto& part, Failure::Part where, std::uint32_t index,
                         std::string_view op, const NodeSource& source = {}) {
    for (const Profile profile : bounds::profiles) {
      std::optional<Failure>& first = profile == Profile::acc32 ? verdict.acc32 : verdict.acc64;
      if (first) continue;
      if (auto found = bounds::misfit(part, profile))
        first = {role.name, where, index, op, *found, source};
    }
  };
  for (std::uint32_t i = 0; i < graph.inputs.size(); ++i)
    judge(graph.inputs[i].range, Failure::Part::input, i, "");
  for (ScalarId id; id < graph.scalars.end_id(); ++id.value)
    judge(graph.scalars[id], Failure::Part::scalar, id.value, "");
  for (NodeId id; id < graph.nodes.end_id(); ++id.value) {
    const bounds::NodeBounds& node = graph.nodes[id];
    const whg1::OperatorInfo& info = node.info();
    judge(node, Failure::Part::node, id.value, info.name, graph.source_of(id));
    if (auto found = misfit_after_policy(node, Profile::acc32); found && !verdict.after_policy)
      verdict.after_policy = {role.name, Failure::Part::node, id.value, info.name,
                              *found,    graph.source_of(id)};
    verdict.divides = verdict.divides || info.divides;
    verdict.takes_root = verdict.takes_root || info.takes_root;
  }
}

void write_npu_flags(JsonWriter& json, bool divides, bool takes_root) {
  json.key("npu_flags").begin_array();
  if (divides) json.string("div");
  if (takes_root) json.string("isqrt");
  json.end_array();
}

void write_input(JsonWriter& json, const CertifiedInput& input) {
  json.begin_object();
  json.key("hi").decimal(input.range.hi);
  json.key("kind").string(name_of(input.kind));
  json.key("lo").decimal(input.range.lo);
  json.key("max_h").decimal(input.max_size.height);
  json.key("max_w").decimal(input.max_size.width);
  json.key("policy").string(name_of(input.policy));
  json.key("tensor").decimal(input.tensor.value);
  json.end_object();
}

void write_mac(JsonWriter& json, const bounds::NodeBounds& node) {
  json.begin_object().key("a_bits").begin_array();
  for (const Bits bits : node.input_bits) json.decimal(bits.value);
  json.end_array();
  if (node.weight_bits) json.key("w_bits").decimal(node.weight_bits->value);
  json.end_object();
}

void write_output(JsonWriter& json, const bounds::OutputBounds& output) {
  json.begin_object().interval_members(output.interval);
  json.key("policy").string(name_of(output.policy));
  json.key("result").interval(output.result);
  json.key("tensor").decimal(output.tensor.value);
  json.end_object();
}

void write_node(JsonWriter& json, NodeId id, const bounds::NodeBounds& node) {
  const whg1::OperatorInfo& info = node.info();
  json.begin_object().key("acc32_params").begin_array();
  for (const bounds::BrokenParameter& parameter : node.broken_parameters)
    json.string(parameter.key);
  json.end_array().key("fits").begin_array();
  for (const Profile profile : bounds::profiles) {
    if (!bounds::misfit(node, profile)) json.string(name_of(profile));
  }
  json.end_array().key("index").decimal(id.value);
  json.key("intermediates").begin_object();
  for (const auto& [key, interval] : node.intermediates) json.key(name_of(key)).interval(interval);
  json.end_object();
  if (const auto keys = node.sum_keys()) {
    json.key("k_c").decimal(bounds::terms_before_flush(node.intermediates.at(keys->term)));
    write_mac(json.key("mac"), node);
  }
  write_npu_flags(json, info.divides, info.takes_root);
  json.key("op").string(info.name);
  json.key("out").begin_array();
  for (const bounds::OutputBounds& output : node.outputs) write_output(json, output);
  json.end_array().key("saturated").boolean(node.saturated).end_object();
}

void write_failure(JsonWriter& json, const Failure& failure) {
  json.begin_object().key("bits");
  if (failure.misfit.cause == bounds::Misfit::Cause::width) {
    json.decimal(failure.misfit.needed.value);
  } else {
    json.null();
  }
  json.key("graph").string(failure.graph);
  json.key("index").decimal(failure.index);
  json.key("key").string(failure.misfit.key);
  json.key("where").string(name_of(failure.where));
  json.end_object();
}

void write_verdict(JsonWriter& json, const Verdict& verdict) {
  const bool meets_acc32 = !verdict.acc32;
  const bool flagged = verdict.divides || verdict.takes_root;
  json.begin_object().key("acc32").boolean(meets_acc32).key("acc32_first_failure");
  if (meets_acc32) {
    json.null();
  } else {
    write_failure(json, *verdict.acc32);
  }
  json.key("acc64").boolean(!verdict.acc64);
  json.key("npu").boolean(meets_acc32 && !flagged);
  write_npu_flags(json, verdict.divides, verdict.takes_root);
  json.key("npu_reasons").begin_array();
  if (!meets_acc32) json.string("acc32");
  if (flagged) json.string("npu_flags");
  json.end_array().end_object();
}

}  // namespace

std::shared_ptr<const CertifiedGraph> unexpanded(std::shared_ptr<const CertifiedGraph> graph) {
  if (graph->sources.empty()) return graph;
  CertifiedGraph own{graph->digest, graph->inputs, graph->scalars};
  for (NodeId id; id < graph->nodes.end_id(); ++id.value) {
    const bounds::NodeBounds& node = graph->nodes[id];
    if (graph->sources[id].node == own.nodes.end_id()) {
      own.nodes.add(node);
      own.sources.add(graph->sources[id]);
      continue;
    }
    // The first keeps its sums and its product, and the last has the rest.
    bounds::NodeBounds& whole = own.nodes.back();
    whole.saturated = whole.saturated || node.saturated;
    whole.outputs = node.outputs;
    if (node.intermediates.find(whg1::Key::rq_q) == nullptr) continue;
    bounds::Intermediates merged;
    for (const auto& [key, interval] : whole.intermediates) {
      const bool is_rounded = key == whg1::Key::rq_q || key == whg1::Key::rq_y;
      merged.record(key, {}, is_rounded ? node.intermediates.at(key) : interval);
    }
    whole.intermediates = std::move(merged);
  }
  return std::make_shared<const CertifiedGraph>(std::move(own));
}

std::string_view name_of(Failure::Part part) {
  constexpr std::array<std::string_view, 3> names{"input", "scalar", "node"};
  return names.at(static_cast<std::size_t>(part));
}

Verdict verdict_of(const Certificate& certificate) {
  Verdict verdict;
  for (const CertifiedRole& role : certificate.roles) add_to_verdict(role, verdict);
  return verdict;
}

void write_certificate(const Certificate& certificate, const Sink& sink) {
  constexpr std::size_t part_length = std::size_t{1} << 16U;
  std::string part;
  JsonWriter json(part);
  json.begin_object().key("capability").string(certificate.capability);
  json.key("certificate").string(certificate_kind).key("graphs").begin_array();
  for (const auto& [name, graph] : certificate.roles) {
    json.begin_object().key("graph_sha256").string(graph->digest).key("inputs").begin_array();
    for (const CertifiedInput& input : graph->inputs) write_input(json, input);
    json.end_array().key("name").string(name).key("nodes").begin_array();
    for (NodeId id; id < graph->nodes.end_id(); ++id.value) {
      write_node(json, id, graph->nodes[id]);
      if (part.size() < part_length) continue;
      sink(part);
      part.clear();
    }
    json.end_array().key("scalars").begin_array();
    for (const Range& scalar : graph->scalars) {
      json.begin_object().key("hi").decimal(scalar.hi).key("lo").decimal(scalar.lo).end_object();
    }
    json.end_array().end_object();
  }
  json.end_array().key("lowering").string(certificate.lowering);
  json.key("set_sha256").string(certificate.set_digest);
  write_verdict(json.key("verdict"), verdict_of(certificate));
  json.end_object();
  sink(part);
}

std::string canonical_text(const Certificate& certificate) {
  std::string text;
  write_certificate(certificate, [&](std::string_view part) { text += part; });
  return text;
}

}  // namespace wai::report
