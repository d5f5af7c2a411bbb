#include "certifier/conformance/answer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "certifier/conformance/canonical.hpp"
#include "report/json_writer.hpp"
#include "report/printable.hpp"

namespace wai::certifier::conformance {
namespace {

template <class T>
concept AnyTensor = OneOf<T, whg1::Tensor, stage::WideTensor>;
template <class T>
concept AnyInteger = OneOf<T, std::int16_t, std::int64_t, Int128>;

std::vector<std::int64_t> shape_of(const AnyTensor auto& tensor) {
  return {tensor.channels, tensor.size.height, tensor.size.width};
}

struct AnswerWriter {
  report::JsonWriter& json;

  void operator()(const Refused& refused) const {
    if (refused.at) json.key("at").decimal(*refused.at);
    json.key("refuse").string(refused.code);
  }
  void operator()(const Completed& completed) const {
    json.key(completed.member);
    std::visit(*this, completed.value);
  }
  void operator()(bool value) const { json.boolean(value); }
  void operator()(AnyInteger auto value) const { json.decimal(value); }
  void operator()(const AnyTensor auto& tensor) const {
    json.begin_object().key("data");
    (*this)(tensor.data);
    json.key("shape");
    (*this)(shape_of(tensor));
    json.end_object();
  }
  template <class Item>
  void operator()(const std::vector<Item>& items) const {
    json.begin_array();
    for (const Item& item : items) (*this)(item);
    json.end_array();
  }
};

// Compares one value of the vector with what it should be.
struct Comparison {
  const report::Rule& rule;
  json::Value expected;
  std::string what;

  Comparison of(const json::Value& part, std::string_view words) const {
    return {rule, part, fmt::format("{}, {}", what, words)};
  }
  Difference unless_same(std::string_view stated, const std::string& actual) const {
    return stated == actual ? Difference() : differs(rule, expected, what, stated, actual);
  }

  Difference operator()(const Refused& refused) const {
    const auto code = expected.find("outputs") ? std::nullopt : expected.find("refuse");
    if (auto found = unless_same(code ? code->string() : "completed", std::string(refused.code)))
      return found;
    if (!refused.at) return std::nullopt;
    return of(expected.at("at"), "the position of the refusal")(*refused.at);
  }
  Difference operator()(const Completed& completed) const {
    if (const auto code = expected.find("refuse"))
      return differs(rule, expected, what, code->string(), "completed");
    return std::visit(Comparison{rule, expected.at(completed.member), what}, completed.value);
  }
  Difference operator()(bool value) const {
    return unless_same(fmt::to_string(expected.boolean()), fmt::to_string(value));
  }
  // Digits are compared as text, so that an expected value of any size is a plain difference.
  Difference operator()(AnyInteger auto value) const {
    return unless_same(canonical_digits(expected), fmt::to_string(value));
  }
  Difference operator()(const AnyTensor auto& tensor) const {
    const json::Value shape = expected.at("shape");
    if (of(shape, "")(shape_of(tensor))) {
      std::vector<std::string> sides;
      for (const json::Value side : shape.items()) sides.push_back(canonical_digits(side));
      return differs(rule, shape, what + ", the shape", fmt::format("[{}]", fmt::join(sides, ", ")),
                     fmt::format("[{}]", fmt::join(shape_of(tensor), ", ")));
    }
    const std::size_t height = tensor.size.height;
    const std::size_t width = tensor.size.width;
    return Comparison{rule, expected.at("data"), what}.of_each(
        tensor.data, "element", [&](std::size_t i) {
          return fmt::format("[{}][{}][{}]", i / width / height, i / width % height, i % width);
        });
  }
  template <class Item>
  Difference operator()(const std::vector<Item>& items) const {
    return of_each(items, AnyTensor<Item> ? "output" : (AnyInteger<Item> ? "item" : "span"),
                   [](std::size_t i) { return i; });
  }

  template <class Item>
  Difference of_each(const std::vector<Item>& items, std::string_view noun,
                     const auto& name_of_position) const {
    if (auto found = of(expected, fmt::format("the number of {}s", noun))
                         .unless_same(std::to_string(expected.items().count()),
                                      std::to_string(items.size())))
      return found;
    std::size_t i = 0;
    for (const json::Value item : expected.items()) {
      // The words are put together only for an item that differs.
      if (Comparison{rule, item, ""}(items[i]))
        return of(item, fmt::format("{} {}", noun, name_of_position(i)))(items[i]);
      ++i;
    }
    return std::nullopt;
  }
};

}  // namespace

std::string json_of(const Answer& answer) {
  std::string text;
  report::JsonWriter json(text);
  std::visit(AnswerWriter{json.begin_object()}, answer);
  json.end_object();
  return text;
}

Difference compare_member(const report::Rule& rule, const json::Value& holder, std::string_view key,
                          const std::function<Difference(const json::Value&)>& compare) {
  const auto wrong = [&](std::string message, std::string pointer) {
    return report::Finding{.rule = rule,
                           .outcome = report::Outcome::fails,
                           .message = std::move(message),
                           .pointer = std::move(pointer)};
  };
  const auto member = holder.find(key);
  if (!member) {
    return wrong(fmt::format("the answer \"{}\" is missing", key),
                 holder.pointer() + json::pointer_step(key));
  }
  try {
    return compare(*member);
  } catch (const Refusal& refusal) {
    return wrong(fmt::format("the answer \"{}\" has the wrong form: {}", key, refusal.reason),
                 refusal.pointer);
  }
}

Difference compare_expect(const report::Rule& rule, const json::Value& holder, const Answer& answer,
                          const std::string& what) {
  return compare_member(rule, holder, "expect", [&](const json::Value& expect) {
    return std::visit(Comparison{rule, expect, what}, answer);
  });
}

report::Finding differs(const report::Rule& rule, const json::Value& place, std::string_view what,
                        std::string_view expected, const std::string& actual) {
  const std::string shown = report::shortened(expected, 100);
  return {.rule = rule,
          .outcome = report::Outcome::fails,
          .message = fmt::format("{}: the vector says {}, but it is {}", what, shown, actual),
          .pointer = place.pointer(),
          .expected = shown,
          .actual = actual};
}

}  // namespace wai::certifier::conformance
