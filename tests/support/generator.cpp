#include "tests/support/generator.hpp"

#include "bounds/profile.hpp"
#include "tests/support/random_node.hpp"
#include "whg1/refusal.hpp"

namespace wai::test {
namespace {

using namespace whg1;

constexpr int tries_per_step = 200;
constexpr std::uint32_t most_elements = 400;

std::optional<GeneratedGraph> finished(GraphBuilder builder, Scale scale) try {
  GeneratedGraph made{std::move(builder).finish(), {}, {}};
  made.loaded = load_graph(made.file);
  const Graph& graph = made.loaded.graph;
  const bounds::GraphBounds bounded = bounds::bound_graph(made.loaded);
  if (scale != Scale::wild && !meets(graph, bounded, bounds::Profile::acc64)) return std::nullopt;
  if (scale == Scale::tiny && count_requests(graph, most_tiny_requests) > most_tiny_requests) {
    return std::nullopt;
  }
  for (const Input& input : graph.inputs) made.input_sizes.push_back(input.max_size);
  return made;
} catch (const Refusal&) {
  return std::nullopt;
}

// Feeds a late input from a tensor of its shape, if there is one.
void add_state(Graph& graph, const Plan& plan, Random& random) {
  if (graph.inputs.size() < 2) return;
  Input& input = graph.inputs.back();
  const TensorDecl& declared = graph.tensors[input.tensor];
  for (TensorId id = graph.tensors.end_id(); id.value-- > 0;) {
    if (graph.tensors[id].channels != declared.channels || plan[id] != input.max_size) continue;
    input.kind = InputKind::state;
    input.source = static_cast<std::uint32_t>(graph.outputs.size());
    input.initial = random.in(declared.range);
    graph.outputs.push_back(id);
    return;
  }
}

std::int64_t random_element(Range range, std::uint32_t style, Random& random) {
  if (style == 0) return range.lo;
  if (style == 1) return range.hi;
  if (style == 2) return random.in(range);
  if (style == 3) return std::clamp(random.edge(), range.lo, range.hi);
  return random.one_in(2) ? range.lo : range.hi;
}

}  // namespace

Recipe random_recipe(std::uint64_t seed, Scale scale, std::size_t nodes,
                     std::initializer_list<std::string_view> operators) {
  Random random(seed);
  Recipe recipe{scale, random.next()};
  for (std::size_t i = 0; i < nodes; ++i) {
    const std::size_t code = operators.size() == 0
                                 ? random.between(1, operator_count)
                                 : code_of(operator_named(random.pick(operators)).value());
    recipe.steps.push_back({code, random.next()});
  }
  return recipe;
}

GeneratedGraph build(const Recipe& recipe) {
  GraphBuilder builder;
  builder.graph().max_elements = most_elements;
  GeneratedGraph made;
  for (const Recipe::Step& step : recipe.steps) {
    Random random(step.seed);
    for (int tries = 0; tries < tries_per_step; ++tries) {
      GraphBuilder longer = builder;
      add_random_node(longer, made.loaded.plan, operator_with_code(step.operator_code).value(),
                      recipe.scale, random);
      if (auto fitting = finished(longer, recipe.scale)) {
        builder = std::move(longer);
        made = std::move(*fitting);
        break;
      }
    }
  }
  if (builder.graph().nodes.empty()) throw std::runtime_error("no step of the recipe fits");
  if (recipe.scale == Scale::tiny) return made;

  Random random(recipe.seed);
  builder.graph().outputs.push_back(builder.last());
  if (random.one_in(2)) add_state(builder.graph(), made.loaded.plan, random);
  GeneratedGraph sized = finished(builder, recipe.scale).value();
  if (!random.one_in(4)) return sized;
  for (Input& input : builder.graph().inputs) input.max_size = {};
  std::optional<GeneratedGraph> unsized = finished(builder, recipe.scale);
  if (!unsized) return sized;
  unsized->input_sizes = sized.input_sizes;
  return std::move(*unsized);
}

Recipe shrunk(Recipe recipe, const std::function<bool(const Recipe&)>& fails) {
  for (std::size_t i = recipe.steps.size(); i-- > 0 && recipe.steps.size() > 1;) {
    Recipe shorter = recipe;
    shorter.steps.erase(shorter.steps.begin() + static_cast<std::ptrdiff_t>(i));
    if (!fails(shorter)) continue;
    recipe = std::move(shorter);
    i = recipe.steps.size();
  }
  return recipe;
}

Request random_request(const GeneratedGraph& generated, Random& random) {
  const Graph& graph = generated.loaded.graph;
  Request request;
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    if (graph.inputs[i].kind == InputKind::state) continue;
    const TensorDecl& declared = graph.tensors[graph.inputs[i].tensor];
    const bool outside = declared.policy == Policy::saturate && random.one_in(8);
    const std::uint32_t style = random.between(0, 6);
    Tensor tensor{declared.channels, generated.input_sizes[i]};
    tensor.data.resize(tensor.channels * tensor.plane());
    for (std::int64_t& element : tensor.data) {
      element = outside ? random.edge() : random_element(declared.range, style, random);
    }
    request.inputs.push_back(std::move(tensor));
  }
  for (const Range range : graph.scalars) {
    request.scalars.add(random_element(range, random.between(0, 2), random));
  }
  return request;
}

void for_each_request(const Graph& graph, const std::function<void(const Request&)>& visit) {
  Request request;
  std::vector<std::pair<std::int64_t*, Range>> digits;
  for (const Input& input : graph.inputs) {
    if (input.kind == InputKind::state) continue;
    const TensorDecl& declared = graph.tensors[input.tensor];
    Tensor& tensor = request.inputs.emplace_back(Tensor{declared.channels, input.max_size});
    tensor.data.assign(tensor.channels * tensor.plane(), declared.range.lo);
    for (std::int64_t& element : tensor.data) digits.emplace_back(&element, declared.range);
  }
  for (const Range range : graph.scalars) request.scalars.add(range.lo);
  for (ScalarId id; id < graph.scalars.end_id(); ++id.value) {
    digits.emplace_back(&request.scalars[id], graph.scalars[id]);
  }
  for (;;) {
    visit(request);
    auto digit = digits.begin();
    for (; digit != digits.end() && *digit->first == digit->second.hi; ++digit) {
      *digit->first = digit->second.lo;
    }
    if (digit == digits.end()) return;
    ++*digit->first;
  }
}

std::size_t count_requests(const Graph& graph, std::size_t most) {
  Int128 count = 1;
  const auto times = [&](Range range) {
    count = std::min<Int128>(count * (Int128{range.hi} - range.lo + 1), Int128{most} + 1);
  };
  for (const Input& input : graph.inputs) {
    if (input.kind == InputKind::state) continue;
    const TensorDecl& declared = graph.tensors[input.tensor];
    const Size size = input.max_size;
    for (auto left = declared.channels * size.height * size.width; left > 0; --left) {
      times(declared.range);
    }
  }
  for (const Range range : graph.scalars) times(range);
  return static_cast<std::size_t>(count);
}

}  // namespace wai::test
