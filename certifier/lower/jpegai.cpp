#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "certifier/lower/lowerings.hpp"
#include "whg1/builder.hpp"

namespace wai::certifier {
namespace {

using Values = std::vector<std::int64_t>;
using whg1::Width;

constexpr std::uint32_t per_channel = 16;
constexpr std::size_t least_table_length = 32;
constexpr std::size_t cdf_length = 63;
constexpr Range byte_range{0, 255};

struct Plane {
  std::string_view suffix;
  std::uint32_t latents;  // Z
};

constexpr std::array<Plane, 2> planes{{{"y", 160}, {"uv", 96}}};

Values exactly(const json::Value& list, UInt128 count, Range allowed = any_int64) {
  Values values = list.integers(allowed);
  if (values.size() != count)
    list.refuse(fmt::format("it has {} values; {} are needed", values.size(), count));
  return values;
}

void expect_table_length(const json::Value& list) {
  if (const std::size_t count = list.items().count(); count < least_table_length) {
    list.refuse(
        fmt::format("it has {} entries; at least {} are needed", count, least_table_length));
  }
}

void check_pmf(const json::Value& pmf) {
  expect_table_length(pmf);
  const std::size_t width = (*pmf.items().begin()).items().count();
  for (const json::Value row : pmf.items()) {
    const Values values = exactly(row, width, {0, std::numeric_limits<std::int32_t>::max()});
    const std::int64_t sum = std::reduce(values.begin(), values.end());
    if (sum != 256) row.refuse(fmt::format("the row sums to {}; it must sum to 256", sum));
  }
}

void check_cdfs(const json::Value& cdfs, std::size_t rows) {
  const Values values = exactly(cdfs, UInt128{rows} * cdf_length, byte_range);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i % cdf_length != 0 && values[i] < values[i - 1]) {
      cdfs.items().list()[i].refuse(
          fmt::format("row {} decreases from {} to {}", i / cdf_length, values[i - 1], values[i]));
    }
  }
}

// Checks all of norm.json, and gives each plane's gains.
std::vector<Values> read_gains(const File& member) {
  const json::Document document(member.blob);
  const json::Value norm = document.root();
  check_pmf(norm.at("pmf"));
  expect_table_length(norm.at("bounds"));
  norm.at("bounds").integers(byte_range);
  norm.at("per_channel").integer({per_channel, per_channel});
  std::vector<Values> gains;
  for (const Plane& plane : planes) {
    check_cdfs(norm.at(fmt::format("cdfs_{}", plane.suffix)), plane.latents);
    gains.push_back(exactly(norm.at(fmt::format("gain_{}", plane.suffix)), plane.latents));
  }
  return gains;
}

Values read_array(const json::Value& array, const Values& dims, Range allowed = any_int64) {
  UInt128 count = 1;
  for (const std::int64_t dim : dims) count *= static_cast<UInt128>(dim);
  if (array.at("dims").integers() != dims)
    array.at("dims").refuse(fmt::format("it must be [{}]", fmt::join(dims, ", ")));
  return exactly(array.at("v"), count, allowed);
}

std::uint32_t first_dim(const json::Value& array) {
  const json::Value dims = array.at("dims");
  if (dims.items().empty()) dims.refuse("it is empty; the first of four dims is the channel count");
  return static_cast<std::uint32_t>(
      (*dims.items().begin()).integer({1, std::numeric_limits<std::uint32_t>::max()}));
}

struct Block {
  std::string name;
  std::string_view shifts;
  std::uint32_t out_channels;
  whg1::Axis axis;
};

void add_block(const json::Value& file, const Block& block, whg1::GraphBuilder& graph) {
  const std::uint32_t out = block.out_channels;
  const Values weights = read_array(file.at(block.name + ".weight"),
                                    {out, graph.channels(), block.axis.kernel, block.axis.kernel});
  const Values biases = read_array(file.at(block.name + ".bias"), {out});
  const Values shifts = read_array(file.at(block.shifts), {1, out, 1, 1}, {0, 127});
  const whg1::Requant requant{.bias_kind = whg1::BiasKind::pre,
                              .shift_spread = whg1::Spread::per_channel,
                              .shifts = graph.array(shifts, Width::i8),
                              .biases = graph.array(biases, smallest_width(biases, Width::i32))};
  graph.then(whg1::Clamp{{-128, 127}});
  graph.then(whg1::Conv{out, 1, block.axis, block.axis, requant,
                        graph.array(weights, smallest_width(weights, Width::i8))},
             out);
}

whg1::Pieces plane_graph(const File& member, std::uint32_t latents, const Values& gains) {
  const json::Document document(member.blob);
  const json::Value file = document.root();
  whg1::GraphBuilder graph;
  graph.input(latents, {-31, 32}, {4, 4});
  add_block(file, {"conv1", "onnx::Pow_85", first_dim(file.at("conv1.weight")), {}}, graph);
  graph.then(whg1::Relu{});
  add_block(file,
            {"depthwise",
             "onnx::Pow_91",
             first_dim(file.at("depthwise.weight")),
             {.kernel = 3, .pad = 1}},
            graph);
  graph.then(whg1::Relu{});
  add_block(file, {"pointwise", "onnx::Pow_97", per_channel * latents, {}}, graph);
  graph.then(whg1::PixelShuffle{4}, latents);
  graph.then(whg1::Abs{});
  graph.then(whg1::Clamp{{0, 3967}});
  graph.then(whg1::Rescale{{.bias_kind = whg1::BiasKind::pre,
                            .shifts = graph.single(0, Width::i8),
                            .biases = graph.array(gains, smallest_width(gains, Width::i32))}});
  return std::move(graph).finish();
}

}  // namespace

std::vector<Role> lower_jpegai(const Set& set) {
  const std::vector<Values> gains = read_member(member_named(set, "norm.json"), read_gains);
  std::vector<Role> roles;
  for (std::size_t i = 0; i < planes.size(); ++i) {
    const std::string role = fmt::format("hs_{}", planes.at(i).suffix);
    const File& member = member_named(set, fmt::format("weights/{}.json", role));
    const auto graph = [&](const File& file) {
      return plane_graph(file, planes.at(i).latents, gains[i]);
    };
    roles.push_back(role_from(role, member, read_member(member, graph)));
  }
  return roles;
}

}  // namespace wai::certifier
