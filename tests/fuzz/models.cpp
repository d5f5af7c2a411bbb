// The targets whose input is a model: a graph, the members of each lowering, or a whole set.
#include "certifier/lower/lower.hpp"
#include "certifier/model/manifest.hpp"
#include "certifier/run/run.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace wai::fuzz {
namespace {

using certifier::Set;

// The files go to the names in order. A name that is left over is a missing member.
Set set_of(std::string lowering, std::initializer_list<std::string_view> names,
           std::string_view input) {
  Set set{.file = "set.json", .capability = "example.fuzz", .lowering = std::move(lowering)};
  const std::vector<std::string_view> files = files_of(input);
  for (std::size_t i = 0; i < std::min(names.size(), files.size()); ++i) {
    set.members.emplace(std::data(names)[i], member_of(files[i]));
  }
  return set;
}

void fuzz_manifest(const json::Value& entry, std::span<const std::string_view> files) {
  const certifier::Manifest manifest = certifier::read_manifest(entry);
  Set set{"set.json", manifest.capability, manifest.lowering, manifest.state_channels};
  for (const auto& member : manifest.member_paths) {
    const std::size_t position = set.members.size();
    set.members.emplace(member.first, member_of(position < files.size() ? files[position] : ""));
  }
  for (const certifier::Listing listing : certifier::listings) {
    const auto digests = certifier::SetDigests::of(set);
    const auto found = digests.listing_of(digests[listing]);
    require(
        found == listing || set.members.size() <= 1 ||
            (listing == certifier::Listing::two_spaces && found == certifier::Listing::sha256sum),
        "a digest tells its listing");
  }
  certify_and_test(set);
}

}  // namespace

void fuzz_whg1(std::string_view input) { certify_and_test(graph_set(input)); }

void fuzz_int_synth(std::string_view input) {
  certify_and_test(set_of("int_synth/1", {"int_synth.json"}, input));
}

// One network is a splat codec, and two are any other capability.
void fuzz_whm1(std::string_view input) {
  Set set = set_of("whm1/1", {"g_s.whm", "h_s.whm"}, input);
  if (set.members.size() == 1) set.capability = certifier::splat_capability;
  certify_and_test(set);
}

void fuzz_wam1(std::string_view input) { certify_and_test(set_of("wam1/1", {"model.wam"}, input)); }

void fuzz_wmb1(std::string_view input) { certify_and_test(set_of("wmb1/1", {"model.wmb"}, input)); }

// The first byte is c.
void fuzz_world(std::string_view input) {
  if (input.empty()) return;
  Set set = set_of("world/1", {"T.whm", "g_s.whm"}, input.substr(1));
  set.state_channels = bytes_of(input).front();
  certify_and_test(set);
}

void fuzz_jpegai(std::string_view input) {
  certify_and_test(
      set_of("jpegai-int/1", {"norm.json", "weights/hs_uv.json", "weights/hs_y.json"}, input));
}

// The model, and then one file that stands for all its external data.
void fuzz_foreign(std::string_view input) {
  const std::vector<std::string_view> files = files_of(input);
  if (!is_foreign(member_of(files.front()).kind())) return;
  const Set set = certifier::set_of_lone_file(
      member_of(files.front()), {},
      [data = member_of(files.back()).blob](std::string_view /*location*/) { return data; });
  certify_and_test(set);

  // `run` also places the model's own tensors, and computes its tail.
  const certifier::Model model(set);
  certifier::RunInput given{"input", certifier::Shapes::any, {{}}};
  for (const certifier::ForeignInput& one : model.roles.front().imported->inputs) {
    const std::int64_t count = whg1::elements_of(one.shape);
    if (static_cast<UInt128>(count) > small_run.output_elements) return;
    std::vector<std::int64_t> data(static_cast<std::size_t>(count), one.range.hi);
    for (std::size_t i = 0; i < data.size(); i += 3) data[i] = one.range.lo;
    given.decodes.front().inputs.push_back({one.shape, std::move(data)});
  }
  const certifier::Decoded decoded =
      certifier::Runner(model.roles.front(), small_run).decode(given, 0, nullptr);
  require(!decoded.refusal, "a model takes inputs of its own shapes and types");
  for (const certifier::Array& output : decoded.outputs)
    require(std::ssize(output.data) == whg1::elements_of(output.shape),
            "an output fills its shape");
}

// A set.json or an index, and then the members in the order of their names.
void fuzz_set(std::string_view input) {
  const std::vector<std::string_view> files = files_of(input);
  const auto document = certifier::read_json(member_of(files.front()));
  const json::Value root = document->root();
  const bool index = certifier::kind_of(root) == certifier::FileKind::index;
  for (const json::Value& entry : index ? certifier::read_index(root).entries : std::vector{root}) {
    fuzz_manifest(entry, std::span(files).subspan(1));
  }
}

}  // namespace wai::fuzz
