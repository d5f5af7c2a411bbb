#include "report/json_writer.hpp"
#include "report/printable.hpp"
#include "report/render/render.hpp"

namespace wai::report {
namespace {

void write_member(JsonWriter& json, std::string_view key, std::string_view text) {
  json.key(key).string(valid_utf8(text));
}

void write_if_set(JsonWriter& json, std::string_view key, const std::optional<std::string>& text) {
  if (text) write_member(json, key, *text);
}

void write_strings(JsonWriter& json, const std::vector<std::string>& texts) {
  json.begin_array();
  for (const std::string& text : texts) json.string(valid_utf8(text));
  json.end_array();
}

void write_finding(JsonWriter& json, const Finding& finding) {
  json.begin_object();
  write_member(json, "rule", finding.rule.name);
  write_member(json, "outcome", name_of(finding.outcome));
  write_member(json, "subject", finding.subject_name());
  write_member(json, "file", finding.file);
  if (finding.line) json.key("line").number(static_cast<std::int64_t>(*finding.line));
  write_member(json, "message", finding.message);
  write_if_set(json, "target", finding.target);
  write_if_set(json, "graph", finding.graph);
  if (finding.node) json.key("node").number(finding.node->value);
  if (!finding.nodes.empty()) {
    json.key("nodes").begin_array();
    for (const NodeId node : finding.nodes) json.number(node.value);
    json.end_array();
  }
  json.origin(finding.origin.get());
  write_if_set(json, "key", finding.key);
  write_if_set(json, "pointer", finding.pointer);
  write_if_set(json, "expected", finding.expected);
  write_if_set(json, "actual", finding.actual);
  write_if_set(json, "witness", finding.witness);
  if (!finding.remedy.empty()) write_member(json, "remedy", finding.remedy);
  json.end_object();
}

void write_matrix(JsonWriter& json, const std::vector<Cell>& cells) {
  json.begin_array();
  for (const Cell& cell : cells) {
    write_member(json.begin_object(), "model", cell.model);
    write_member(json, "target", cell.target);
    write_member(json, "outcome", name_of(cell.audit->outcome()));
    if (!cell.causes.empty()) write_member(json, "cause", cell.causes.front().name);
    if (!cell.audit->conditions.empty()) {
      json.key("conditions").begin_array();
      for (const Rule& condition : cell.audit->conditions) json.string(condition.name);
      json.end_array();
    }
    json.end_object();
  }
  json.end_array();
}

void write_changes(JsonWriter& json, const std::vector<Change>& changes) {
  json.begin_array();
  for (const Change& change : changes) {
    write_member(json.begin_object(), "graph", change.graph);
    json.key("tensor").number(change.tensor.value).key("policy").string(name_of(change.policy));
    json.key("lo").decimal(change.range.lo).key("hi").decimal(change.range.hi);
    json.key("harmless").boolean(change.is_harmless).end_object();
  }
  json.end_array();
}

void write_section(JsonWriter& json, const Section& section) {
  write_member(json.begin_object(), "title", section.title);
  write_strings(json.key("lines"), section.lines);
  json.key("columns").begin_array();
  for (const Column& column : section.columns) json.string(valid_utf8(column.title));
  json.end_array().key("rows").begin_array();
  for (const auto& row : section.rows) write_strings(json, row);
  json.end_array().end_object();
}

}  // namespace

std::string render_json(const Report& report, const Rendering& /*how*/) {
  std::string out;
  JsonWriter json(out);
  write_member(json.begin_object(), "outcome", name_of(report.outcome()));
  write_member(json, "command", report.command);
  write_member(json, "headline", report.headline);
  if (report.assumptions) write_strings(json.key("assumptions"), *report.assumptions);
  if (report.changes) write_changes(json.key("changes"), *report.changes);
  if (const auto& samples = report.samples) {
    json.key("samples").begin_object().key("values").raw(std::to_string(samples->values));
    json.key("differing").raw(std::to_string(samples->differing));
    json.key("largest").string(std::to_string(samples->largest)).end_object();
  }
  if (!report.matrix.empty()) write_matrix(json.key("matrix"), report.matrix);
  json.key("findings").begin_array();
  for (const Finding& finding : report.findings) write_finding(json, finding);
  json.end_array().key("sections").begin_array();
  for (const Section& section : report.sections) write_section(json, section);
  json.end_array().key("facts").begin_array();
  for (const Fact& fact : report.facts) {
    write_member(json.begin_object(), "label", fact.label);
    write_member(json, "value", fact.value);
    json.end_object();
  }
  json.end_array();
  if (!report.charts.empty()) write_charts(json.key("graphs"), report.charts);
  json.end_object();
  out += '\n';
  return out;
}

}  // namespace wai::report
