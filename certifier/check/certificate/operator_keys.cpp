#include "certifier/check/certificate/operator_keys.hpp"

namespace wai::certifier {
namespace {

// Words with a space between them. A key's family stands for all of its keys.
struct Row {
  std::string_view op;
  std::string_view families;
  std::string_view parameters;
};

constexpr auto rows = std::to_array<Row>({
    {"conv", "conv rq", "conv.w rq.b rq.m rq.s"},
    {"conv_transpose", "convT rq", "convT.w rq.b rq.m rq.s"},
    {"rescale", "rq", "rq.b rq.m rq.s"},
    {"chscale", "rq", "rq.m rq.s"},
    {"mul", "mul rq", "rq.m rq.s"},
    {"gram", "gram rq", "rq.s"},
    {"apply", "apply rq", "rq.s"},
    {"leaky", "leaky", "leaky.a"},
    {"igdn", "igdn", "igdn.frac igdn.gamma igdn.gf"},
    {"layernorm_c", "ln rsq", ""},
    {"l2norm", "l2 rsq", ""},
    {"softmax", "exp sm", ""},
    {"sigmoid", "exp sig", ""},
    {"elu", "elu exp", ""},
});

Row row_of(const whg1::Operator& op) {
  const auto row = std::ranges::find(rows, whg1::name_of(op), &Row::op);
  return row == rows.end() ? Row{} : *row;
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    words.push_back(text.substr(0, text.find(' ')));
    text.remove_prefix(std::min(text.size(), words.back().size() + 1));
  }
  return words;
}

}  // namespace

std::vector<whg1::Key> keys_of(const whg1::Operator& op) {
  std::vector<whg1::Key> keys;
  for (const std::string_view family : words_of(row_of(op).families)) {
    for (const whg1::KeyInfo& info : whg1::key_table) {
      if (info.name.substr(0, info.name.find('.')) == family) keys.push_back(info.key);
    }
  }
  return keys;
}

std::vector<std::string_view> parameter_keys_of(const whg1::Operator& op) {
  return words_of(row_of(op).parameters);
}

}  // namespace wai::certifier
