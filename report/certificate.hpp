// The canonical certificate (§8.5).
#pragma once

#include "report/json_writer.hpp"
#include "report/verdict.hpp"

namespace wai::report {

constexpr std::string_view certificate_kind = "wai-ops/1 bounds";

struct Certificate {
  std::string text;
  Verdict verdict;
};

// Writes each node as it is bounded, so that memory stays near the size of the text.
class CertificateWriter {
 public:
  explicit CertificateWriter(std::string_view capability);
  CertificateWriter(const CertificateWriter&) = delete;
  CertificateWriter& operator=(const CertificateWriter&) = delete;

  // Runs the bounds pass over the next graph in role order. Throws the pass's Refusal.
  void add_graph(std::string_view role, const whg1::LoadedGraph& loaded);

  // The digests come last, so that they can be computed while the graphs are bounded.
  Certificate finish(std::string_view lowering, std::string_view set_digest,
                     std::span<const std::string> graph_digests) &&;

 private:
  Certificate certificate_;
  JsonWriter json_;
  std::vector<std::size_t> digest_offsets_;
};

// The two parts of a certificate whose members follow from others. A check can write them again.
void write_node(JsonWriter& json, NodeId id, const whg1::Operator& op,
                const bounds::NodeBounds& node);
void write_verdict(JsonWriter& json, const Verdict& verdict);

}  // namespace wai::report
