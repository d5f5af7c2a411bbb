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
  // The next graph has the bytes of the one that add_graph() put at that position, so its text is
  // copied. Gives the length of the copy.
  std::size_t repeat_graph(std::string_view role, std::size_t earlier);

  // The digests come last, so that they can be computed while the graphs are bounded.
  Certificate finish(std::string_view lowering, std::string_view set_digest,
                     std::span<const std::string> graph_digests) &&;

 private:
  // Where one graph's object, and the string of its name, stand in the text.
  struct Written {
    std::size_t begin = 0;
    std::size_t name_begin = 0;
    std::size_t name_end = 0;
    std::size_t end = 0;
    std::size_t nodes = 0;
  };

  Certificate certificate_;
  JsonWriter json_;
  std::vector<Written> graphs_;
};

// The two parts of a certificate whose members follow from others. A check can write them again.
void write_node(JsonWriter& json, NodeId id, const whg1::Operator& op,
                const bounds::NodeBounds& node);
void write_verdict(JsonWriter& json, const Verdict& verdict);

}  // namespace wai::report
