#include <fmt/format.h>

#include "certifier/kit/files.hpp"
#include "report/printable.hpp"

namespace wai::kit {
namespace {

using Status = JudgedFault::Status;

std::vector<Vector> vectors_of(const Choice& choice, const Simulator& simulator,
                               const KitOptions& options) {
  const std::size_t decodes = choice.sequences.front().decodes.size();
  std::vector<Vector> vectors(choice.sequences.size() * decodes);
  const std::size_t digits = std::max<std::size_t>(std::to_string(vectors.size() - 1).size(), 2);

  options.wishes.settings.effort.progress("computing the right outputs");
  options.wishes.settings.effort.for_each(choice.sequences.size(), [&](std::size_t s) {
    const auto& [sequence, purpose] = choice.sequences[s];
    Recording recording = simulator.record(sequence, Simulator::Sums::left_out);
    for (std::size_t d = 0; d < decodes; ++d) {
      Vector& vector = vectors[s * decodes + d];
      vector = {fmt::format("v{:0{}}", s * decodes + d, digits), purpose, d == 0,
                simulator.runner().decode_of(sequence[d]), std::move(recording[d].outputs)};
      if (!options.has_layers) continue;
      for (const TensorId tensor : bounds::tensors_in_order(simulator.graph()))
        vector.tensors.emplace(tensor,
                               certifier::array_of(std::move(recording[d].tensors[tensor])));
    }
  });
  return vectors;
}

// Faults that a finding would name alike are one, and the least certain of them speaks for it.
std::vector<JudgedFault> merged(const std::vector<JudgedFault>& faults) {
  std::vector<JudgedFault> all;
  std::map<std::tuple<NodeId, std::string_view, std::optional<std::string>>, std::size_t> places;
  for (const JudgedFault& one : faults) {
    const auto [place, is_new] = places.try_emplace(
        {one.fault.node.value(), one.fault.key(), one.fault.actual()}, all.size());
    if (is_new) all.push_back(one);
    Status& status = all[place->second].status;
    if (status == Status::harmless || one.status == Status::left) status = one.status;
  }
  return all;
}

report::Section table_of(std::string title, std::string line, Status status,
                         const std::vector<JudgedFault>& faults, const whg1::Graph& graph) {
  report::Section table{std::move(title),
                        {std::move(line)},
                        {{"node", report::Column::Kind::number}, {"operator"}, {"faults"}}};
  const Fault* last = nullptr;
  for (const auto& [fault, own] : faults) {
    if (own != status) continue;
    const whg1::Node& node = graph.nodes[fault.node.value()];
    if (last == nullptr || last->node != fault.node) {
      last = nullptr;
      table.rows.push_back(
          {std::to_string(fault.node.value().value),
           node.origin ? fmt::format("{} {}", node.origin->op->position, node.origin->op->type)
                       : std::string(name_of(node.op)),
           ""});
    }
    std::string& words = table.rows.back().back();
    if (last != nullptr && last->key() == fault.key()) {
      words += ',';
    } else {
      words += fmt::format("{}{}", last == nullptr ? "" : "; ", fault.key());
    }
    if (const auto actual = fault.actual()) words += ' ' + *actual;
    last = &fault;
  }
  return table.rows.empty() ? report::Section{table.title, {"None."}} : table;
}

report::Report report_of(const certifier::Model& model, const Contents& kit, const Choice& choice,
                         const KitOptions& options) {
  const std::vector<JudgedFault> faults = merged(choice.faults);
  const auto count = [&](Status status) {
    return static_cast<std::size_t>(std::ranges::count(faults, status, &JudgedFault::status));
  };
  report::Report report{.command = "vectors", .judges = false};
  report.headline = fmt::format(
      "{} has {} for {}. Of the faults that were tried, each in one node, they expose {}; {} "
      "provably cannot change an output, and {} {} left.",
      options.folder, report::counted(kit.vectors.size(), "vector"), model.set.file,
      count(Status::exposed), count(Status::harmless), count(Status::left),
      count(Status::left) == 1 ? "is" : "are");
  const whg1::Graph& graph = kit.simulator.graph();
  report.sections = {
      table_of("Faults that the kit exposes",
               "With any of these, in its usual forms, an output of some vector differs.",
               Status::exposed, faults, graph),
      table_of("Faults that provably cannot change an output", "No input could show these.",
               Status::harmless, faults, graph),
      table_of("Faults that are left",
               "No vector shows these in all their forms, and no proof rules them out.",
               Status::left, faults, graph)};
  report.add_notes(scope_title, scope_notes(model.roles.front()));

  if (choice.is_hurried) report.add_notes("Time limit", {std::string(audit::out_of_time)});
  report.add_notes(
      "What to do next",
      {fmt::format("Run the vectors on the board, as README.txt in {} says.", options.folder),
       fmt::format("Then: wai-certify verify {} --vectors {} --results DIR", options.model_words,
                   report::shell_word(options.folder))});
  report.facts = {{"model", model.set.file},
                  {"set_sha256", kit.model_sha256},
                  {"seed", std::to_string(options.wishes.settings.seed)}};
  return report;
}

}  // namespace

Kit make_kit(const certifier::Model& model, const KitOptions& options) try {
  const certifier::Role& role = chosen_role(model.roles, options.role, {}, model.set.file);
  if (role.imported && options.wishes.size)
    throw Refusal("it has its own input shapes, so --size does not apply");
  const Simulator simulator(role);
  if (simulator.runner().outputs() == 0 || simulator.graph().nodes.empty())
    throw Refusal(
        "every output depends on an operator that cannot be imported, so there is nothing to "
        "compare");
  const report::Certificate certificate = certify(model);
  const auto certified =
      unexpanded(certificate.roles.at(static_cast<std::size_t>(&role - model.roles.data())).graph);
  const Choice choice = choose_vectors(simulator, *certified, options.wishes);
  const Types types(simulator);
  const Contents kit{simulator, types, certificate.set_digest,
                     vectors_of(choice, simulator, options)};
  return {report_of(model, kit, choice, options), files_of(kit)};
} catch (const Refusal& refusal) {
  throw refusal.in_file(model.set.file);
}

}  // namespace wai::kit
