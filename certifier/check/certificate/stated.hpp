// What a certificate states, in the types of the bounds pass.
#pragma once

#include "certifier/json/document.hpp"
#include "report/verdict.hpp"
#include "whg1/refusal.hpp"

namespace wai::certifier {

struct StatedInput {
  TensorId tensor{};
  Range range{};
  whg1::Size max_size{};
  whg1::InputKind kind = whg1::InputKind::data;
  whg1::Policy policy = whg1::Policy::check;
};

struct StatedNode {
  whg1::Operator op;  // with default parameters, since a certificate holds none
  // It has exactly the operator's keys and count of outputs. A broken parameter has only its key,
  // and `input_bits` is empty for an operator with no `mac`.
  bounds::NodeBounds bounds;
};

struct StatedGraph {
  std::string name;
  std::string digest;
  std::vector<StatedInput> inputs;
  Table<ScalarId, Range> scalars;
  Table<NodeId, StatedNode> nodes;
};

// The members that follow from others (`bits`, `k_c`, `fits`, the verdict) are not read but derived
// again. Trust none of it until contradictions_in() has found nothing.
struct StatedCertificate {
  std::string capability;
  std::string lowering;
  std::string set_digest;
  std::vector<StatedGraph> graphs;
  report::Verdict verdict;
  std::shared_ptr<const json::Document> document;  // the keys of broken parameters view it
};

// A document that is not in a certificate's form. Its place is a JSON pointer.
class Malformed : public Refusal {
 public:
  Malformed(std::string pointer, std::size_t offset, std::string reason)
      : Refusal({}, std::move(pointer), std::move(reason)), offset_(offset) {}
  std::size_t offset() const { return offset_; }

 private:
  std::size_t offset_;
};

// Throws Malformed, or a plain Refusal for a later version or an unknown lowering.
StatedCertificate read_certificate(std::shared_ptr<const json::Document> document);

// The canonical text of all that is stated and all that follows from it.
std::string write_certificate(const StatedCertificate& stated);

// Throws a Refusal if the document says that it is another kind or version of certificate.
void refuse_other_version(const json::Value& root);

// For a document of any shape: a member or an item, if `parent` is a container that has it, and a
// member's text, or nothing if it is no string.
std::optional<json::Value> member_of(const std::optional<json::Value>& parent,
                                     std::string_view key);
std::optional<json::Value> item_of(const std::optional<json::Value>& parent, std::size_t position);
std::string_view text_at(const std::optional<json::Value>& parent, std::string_view key);

}  // namespace wai::certifier
