// What real decodes reached, to be set against what was proved.
#pragma once

#include "bounds/pass.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::test {

// The hull of every value that it has seen, over any number of decodes.
class Observed final : public whg1::Observer {
 public:
  explicit Observed(const whg1::Graph& graph);

  void begin_node(NodeId node, std::span<const whg1::Tensor* const> inputs) override;
  void intermediate(whg1::Key key, std::uint32_t channel, Int128 value) override;
  void result(TensorId tensor, const whg1::Tensor& values) override;
  void stored(TensorId tensor, const whg1::Tensor& values) override;

  // One interval of a certificate, beside the values that it bounds.
  struct Comparison {
    std::string place;      // "node 3 (conv)" or "tensor 4"
    std::string_view name;  // a key, "result" or "tensor"
    std::optional<bounds::Interval> certified;
    std::optional<bounds::Interval> reached;

    bool sound() const { return !reached || (certified && certified->holds(*reached)); }
    std::string text() const;
  };

  // Each interval that was certified or reached.
  std::vector<Comparison> compare(const bounds::GraphBounds& certified) const;

 private:
  struct Reach {
    bool any = false;
    Int128 lo = 0;
    Int128 hi = 0;

    void add(Int128 value);
    std::optional<bounds::Interval> interval() const;
  };
  using NodeReach = std::array<Reach, whg1::key_table.size()>;

  const whg1::Graph& graph_;
  Table<NodeId, NodeReach> intermediates_;
  Table<TensorId, Reach> results_;
  Table<TensorId, Reach> tensors_;
  Reach* current_ = nullptr;
};

}  // namespace wai::test
