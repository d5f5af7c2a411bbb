#include "certifier/fit/shifts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "certifier/json/edits.hpp"
#include "report/printable.hpp"

namespace wai::fit {
namespace {

using report::Outcome;

constexpr std::int64_t most_shift = 127;
constexpr double proof_share = 0.01;

class ShiftMover {
 public:
  ShiftMover(const certifier::Model& model, const Goal& goal, const audit::Settings& settings)
      : model_(model),
        goal_(goal),
        settings_(settings),
        member_(model.set.members.find(int_synth_member)->second),
        document_(read_json(member_, certifier::int_synth_packed_keys)),
        layers_(document_->root().at("layers").items().list()),
        gained_(layers_.size()) {
    const whg1::Graph graph = model.roles.front().load().graph;
    for (NodeId id; id < graph.nodes.end_id(); ++id.value) {
      if (std::holds_alternative<whg1::ConvTranspose>(graph.nodes[id].op)) sums_.push_back(id);
    }
  }

  // A layer's sums shrink only with the bits that it gives away, so each layer is settled in turn.
  MovedShifts run() {
    for (;;) {
      const certifier::Model moved(edited_set());
      const report::Certificate certificate = certify(moved);
      const report::CertifiedGraph& certified = *certificate.roles.front().graph;
      const std::optional<Obstacle> obstacle = first_obstacle(moved, certified);
      if (!obstacle) return described(moved.set, certified);
      const auto layer = static_cast<std::size_t>(std::ranges::upper_bound(sums_, obstacle->node) -
                                                  sums_.begin() - 1);
      const std::string why = move_one_bit(*obstacle, layer, certified);
      if (why.empty()) continue;
      return {.set = model_.set,
              .findings = {{.rule = no_repair_rule,
                            .outcome = Outcome::undetermined,
                            .message = fmt::format("layer {} does not meet {}, and {}", layer,
                                                   goal_.target.name, why),
                            .remedy = obstacle->is_about_range
                                          ? "Without --keep-format, a policy may mend it"
                                          : "`wai-certify audit` says what is to blame",
                            .graph = moved.roles.front().name,
                            .node = obstacle->node}}};
    }
  }

 private:
  std::int64_t shift_of(std::size_t layer) const {
    const auto stated = layers_[layer].find("shift");
    return (stated ? stated->integer() : 0) + gained_[layer] - given_by(layer);
  }
  std::int64_t given_by(std::size_t layer) const { return layer == 0 ? 0 : gained_[layer - 1]; }

  std::optional<Obstacle> first_obstacle(const certifier::Model& moved,
                                         const report::CertifiedGraph& certified) const {
    const whg1::LoadedGraph loaded = moved.roles.front().load();
    audit::Analysis analysis(loaded, certified, settings_);
    const auto find = [&] {
      return Draft(analysis.facts(), goal_, settings_.effort)
          .first_obstacle(certified.nodes.end_id());
    };
    std::optional<Obstacle> obstacle = find();
    for (std::set<NodeId> proved; obstacle && obstacle->is_about_range && !goal_.is_standards &&
                                  proved.insert(obstacle->node).second;) {
      analysis.tighten(proved, proof_share);
      obstacle = find();
    }
    return obstacle;
  }

  // Gives the reason if it cannot.
  std::string move_one_bit(const Obstacle& obstacle, std::size_t layer,
                           const report::CertifiedGraph& certified) {
    if (settings_.effort.expired()) return "the time ran out";
    if (!obstacle.is_about_range) return "no range is to blame, so moving its shift cannot help";
    const bool is_of_output =
        obstacle.judgement &&
        std::ranges::all_of(obstacle.judgement->objections,
                            [](const auto& one) { return one.cause.rule == audit::rules::stored; });
    if (layer == 0 && !is_of_output) return "it has no layer before it to take bits of its shift";
    const std::size_t earlier = is_of_output ? layer : layer - 1;
    const Interval& scaled = certified.nodes[sums_[earlier]].outputs.front().result;
    if (Interval{-1, 1}.holds(scaled)) return "a further bit of shift would leave nothing to sum";
    settings_.effort.progress(fmt::format("moving shift to layer {}", earlier));
    // A layer that has no shift left takes the bit from the next.
    for (std::size_t taker = earlier; taker + 1 < layers_.size(); ++taker) {
      ++gained_[taker];
      if (shift_of(taker + 1) >= 0 && shift_of(earlier) <= most_shift) return "";
    }
    return "the layers from there on have no more shift to move";
  }

  // Everything else in the file stays as it is written.
  certifier::Set edited_set() const {
    std::vector<json::Edit> edits;
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      const auto shift = layers_[i].find("shift");
      if (gained_[i] != given_by(i) && shift) {
        edits.push_back(replacing(*shift, std::to_string(shift_of(i))));
      } else if (gained_[i] != given_by(i)) {
        edits.push_back({layers_[i].offset() + 1, 0, fmt::format("\"shift\": {}, ", shift_of(i))});
      }
      if (given_by(i) == 0) continue;
      const json::Value bias = layers_[i].at("bias");
      std::vector<Int128> divided;
      for (const Int128 value : bias.packed())
        divided.push_back(((value >> (given_by(i) - 1)) + 1) >> 1U);
      edits.push_back(replacing(bias, fmt::format("[{}]", fmt::join(divided, ", "))));
    }
    certifier::Set set = model_.set;
    if (edits.empty()) return set;
    const std::string text = edited_text(*document_, std::move(edits));
    set.members.find(int_synth_member)->second = {member_.name,
                                                  certifier::Blob::copy_of(bytes_of(text))};
    return set;
  }

  MovedShifts described(const certifier::Set& set, const report::CertifiedGraph& certified) const {
    MovedShifts moved{set};
    const std::string& graph = model_.roles.front().name;
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      if (gained_[i] == 0) continue;
      const bounds::OutputBounds& output = certified.nodes[sums_[i]].outputs.front();
      moved.changes.push_back({graph, output.tensor, output.policy, output.interval, false});
      moved.findings.push_back(
          {.rule = audit::rules::changed,
           .outcome = Outcome::holds,
           .message =
               fmt::format("layer {0} takes {2} of shift from layer {1}, whose biases are "
                           "divided by 2^{3}; their shifts are now {4} and {5}",
                           i, i + 1, report::counted(static_cast<std::size_t>(gained_[i]), "bit"),
                           gained_[i], shift_of(i), shift_of(i + 1)),
           .graph = graph,
           .node = sums_[i],
           .is_condition = true});
    }
    return moved;
  }

  const certifier::Model& model_;
  const Goal& goal_;
  const audit::Settings& settings_;
  const certifier::File& member_;
  std::shared_ptr<const json::Document> document_;
  std::vector<json::Value> layers_;
  std::vector<std::int64_t> gained_;  // the bits that each layer takes from the next
  std::vector<NodeId> sums_;          // of each layer
};

}  // namespace

MovedShifts move_shifts(const certifier::Model& model, const Goal& goal,
                        const audit::Settings& settings) {
  return ShiftMover(model, goal, settings).run();
}

}  // namespace wai::fit
