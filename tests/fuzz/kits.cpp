// A kit and a board's results from a stranger: a manifest, one input, and one result.
#include "certifier/kit/kit.hpp"
#include "report/printable.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "whg1/builder.hpp"

namespace wai::fuzz {

void fuzz_kit(std::string_view input) {
  const std::vector<std::string_view> files = files_of(input);
  if (files.size() != 3) return;
  whg1::GraphBuilder builder;
  builder.input(1, {-128, 127}, {2, 2});
  builder.then(whg1::Clamp{{0, 100}});
  const certifier::Model model(graph_set(text_of(std::move(builder).finish().joined())));
  // The digest would stop every mutation, so "@" stands for it.
  const std::string manifest = report::replaced(
      files[0], "@", certifier::SetDigests::of(model.set)[certifier::Listing::space]);
  const kit::Folder vectors{"kit", [&](const std::string& path) {
                              return member_of(path == kit::manifest_name ? manifest : files[1]);
                            }};
  const kit::Folder results{"results",
                            [&](const std::string& path) -> std::optional<certifier::File> {
                              if (!path.ends_with("output-0.bin")) return std::nullopt;
                              return certifier::File{path, member_of(files[2]).blob};
                            }};
  test_report(kit::verify(model, vectors, results, {}));
}

}  // namespace wai::fuzz
