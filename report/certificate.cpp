#include "report/certificate.hpp"

namespace wai::report {
namespace {

using bounds::Profile;

constexpr std::size_t digest_length = 64;
constexpr std::string_view before_digest = R"({"graph_sha256":")";

void write_npu_flags(JsonWriter& json, bool divides, bool takes_root) {
  json.key("npu_flags").begin_array();
  if (divides) json.string("div");
  if (takes_root) json.string("isqrt");
  json.end_array();
}

void write_input(JsonWriter& json, const whg1::Input& input, const whg1::TensorDecl& tensor) {
  json.begin_object();
  json.key("hi").decimal(tensor.range.hi);
  json.key("kind").string(name_of(input.kind));
  json.key("lo").decimal(tensor.range.lo);
  json.key("max_h").decimal(input.max_size.height);
  json.key("max_w").decimal(input.max_size.width);
  json.key("policy").string(name_of(tensor.policy));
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

void write_failure(JsonWriter& json, const std::optional<Failure>& failure) {
  if (!failure) {
    json.null();
    return;
  }
  json.begin_object().key("bits");
  if (const auto& width = failure->misfit.width) {
    json.decimal(width->needed.value);
  } else {
    json.null();
  }
  json.key("graph").string(failure->graph);
  json.key("index").decimal(failure->index);
  json.key("key").string(failure->misfit.key);
  json.key("where").string(failure->where);
  json.end_object();
}

}  // namespace

void write_node(JsonWriter& json, NodeId id, const whg1::Operator& op,
                const bounds::NodeBounds& node) {
  const whg1::OperatorInfo& info = whg1::info_of(op);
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
  if (const auto keys = whg1::sum_keys_of(op)) {
    json.key("k_c").decimal(bounds::terms_before_flush(node.intermediates.at(keys->term)));
    write_mac(json.key("mac"), node);
  }
  write_npu_flags(json, info.divides, info.takes_root);
  json.key("op").string(info.name);
  json.key("out").begin_array();
  for (const bounds::OutputBounds& output : node.outputs) write_output(json, output);
  json.end_array().key("saturated").boolean(node.saturated).end_object();
}

void write_verdict(JsonWriter& json, const Verdict& verdict) {
  const bool acc32 = verdict.meets(Profile::acc32);
  const bool flagged = verdict.divides() || verdict.takes_root();
  json.begin_object().key("acc32").boolean(acc32);
  write_failure(json.key("acc32_first_failure"), verdict.first_failure(Profile::acc32));
  json.key("acc64").boolean(verdict.meets(Profile::acc64));
  json.key("npu").boolean(acc32 && !flagged);
  write_npu_flags(json, verdict.divides(), verdict.takes_root());
  json.key("npu_reasons").begin_array();
  if (!acc32) json.string("acc32");
  if (flagged) json.string("npu_flags");
  json.end_array().end_object();
}

CertificateWriter::CertificateWriter(std::string_view capability) : json_(certificate_.text) {
  json_.begin_object().key("capability").string(capability);
  json_.key("certificate").string(certificate_kind).key("graphs").begin_array();
}

void CertificateWriter::add_graph(std::string_view role, const whg1::LoadedGraph& loaded) {
  const whg1::Graph& graph = loaded.graph;
  Verdict& verdict = certificate_.verdict;
  // Growing would hold the text twice; room that is never written costs no memory.
  constexpr std::size_t ample_node_length = 768;
  certificate_.text.reserve(certificate_.text.size() + graph.nodes.size() * ample_node_length);
  json_.begin_object();
  Written written{.begin = certificate_.text.size() - 1, .nodes = graph.nodes.size()};
  json_.key("graph_sha256").string(std::string(digest_length, '?'));

  json_.key("inputs").begin_array();
  for (std::uint32_t i = 0; i < graph.inputs.size(); ++i) {
    const whg1::TensorDecl& tensor = graph.tensors[graph.inputs[i].tensor];
    write_input(json_, graph.inputs[i], tensor);
    verdict.add_input(role, i, tensor.range);
  }
  for (ScalarId id; id < graph.scalars.end_id(); ++id.value) {
    verdict.add_scalar(role, id, graph.scalars[id]);
  }
  json_.end_array().key("name");
  written.name_begin = certificate_.text.size();
  json_.string(role);
  written.name_end = certificate_.text.size();

  json_.key("nodes").begin_array();
  bounds::Pass pass(loaded);
  for (NodeId id; id < graph.nodes.end_id(); ++id.value) {
    const bounds::NodeBounds node = pass.bound_node(id);
    write_node(json_, id, graph.nodes[id].op, node);
    verdict.add_node(role, id, graph.nodes[id].op, node);
  }
  json_.end_array().key("scalars").begin_array();
  for (const Range& scalar : graph.scalars) {
    json_.begin_object().key("hi").decimal(scalar.hi).key("lo").decimal(scalar.lo).end_object();
  }
  json_.end_array().end_object();
  written.end = certificate_.text.size();
  graphs_.push_back(written);
}

// Whatever the verdict could note of this graph, it has noted of the earlier one.
std::size_t CertificateWriter::repeat_graph(std::string_view role, std::size_t earlier) {
  const Written first = graphs_.at(earlier);
  const std::string& text = certificate_.text;
  std::string copy = text.substr(first.begin, first.name_begin - first.begin);
  JsonWriter(copy).string(role);
  copy.append(text, first.name_end, first.end - first.name_end);
  json_.raw(copy);
  graphs_.push_back({.begin = text.size() - copy.size()});
  certificate_.verdict.count_repeated_nodes(first.nodes);
  return copy.size();
}

Certificate CertificateWriter::finish(std::string_view lowering, std::string_view set_digest,
                                      std::span<const std::string> graph_digests) && {
  for (std::size_t i = 0; i < graphs_.size(); ++i) {
    certificate_.text.replace(graphs_[i].begin + before_digest.size(), digest_length,
                              graph_digests[i]);
  }
  json_.end_array().key("lowering").string(lowering).key("set_sha256").string(set_digest);
  write_verdict(json_.key("verdict"), certificate_.verdict);
  json_.end_object();
  return std::move(certificate_);
}

}  // namespace wai::report
