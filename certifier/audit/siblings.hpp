// The targets that are nearly the audited one, and whether the model would hold on them.
#pragma once

#include "certifier/analysis/facts.hpp"
#include "certifier/target/target.hpp"

namespace wai::audit {

class Siblings {
 public:
  // The built-in targets whose name starts with the same word, and the target itself with the
  // rewrites that it forbids.
  explicit Siblings(const Target& target);

  // Drops each that the facts so far do not prove this graph to hold on.
  // For a graph that is too large to be worth a second judging.
  void give_up() { left_.clear(); }
  void judge(const GraphFacts& facts, const bounds::Effort& effort);
  // A sentence for each that is left, once every graph is judged.
  std::vector<std::string> sentences(std::string_view subject) const;

 private:
  struct Sibling {
    Target target;
    bool is_same = false;
    bool needs_rewrites = false;
  };

  std::vector<Sibling> left_;
};

}  // namespace wai::audit
