// A file that is written while it is read. Which way each race goes is not asserted, only that the
// outcome is one of the allowed ones.
#include <doctest/doctest.h>
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "certifier/model/model.hpp"
#include "certifier/system/descriptor.hpp"
#include "tests/support/sets.hpp"
#include "whg1/builder.hpp"

namespace wai::test {
namespace {

using certifier::Hashing;

// Large enough to be read in several chunks, and hashed on another thread.
std::string graph_of_weights(std::uint8_t weight) {
  constexpr std::uint32_t channels = 3'000'000;
  const std::vector<std::uint8_t> weights(channels, weight);
  whg1::GraphBuilder graph;
  graph.input(channels, {0, 1});
  graph.then(whg1::Conv{.requant = {.shifts = graph.single(0, whg1::Width::i8)},
                        .weights = {weights, whg1::Width::i8}},
             1);
  return std::string(text_of(std::move(graph).finish().joined()));
}

// The certificate must be that of the bytes in memory, and they must stay as they were.
void check_one_set_of_bytes(const certifier::SharedBlob& blob) {
  const std::string before(blob->text());
  const std::string certificate =
      canonical_text(certify(certifier::Model(certifier::set_of_lone_file({"graph.whg1", blob}))));
  CHECK(certificate == certify_graph(before).certificate);
  CHECK((blob->text() == before));
}

TEST_CASE("a file that changes after it was read changes neither digest nor analysis") {
  const Scratch scratch;
  const std::string first = graph_of_weights(1);
  write(scratch / "model", first);
  const auto blob = certifier::Files().read_model(scratch / "model").blob;
  write(scratch / "model", "short");
  CHECK((blob->text() == first));
  check_one_set_of_bytes(blob);
}

TEST_CASE("a file that is rewritten or cut while it is read gives an error, or one set of bytes") {
  const Scratch scratch;
  const std::array versions{graph_of_weights(1), graph_of_weights(2)};
  write(scratch / "model", versions[0]);
  const certifier::Descriptor file(open((scratch / "model").c_str(), O_WRONLY | O_CLOEXEC));
  for (std::size_t round = 0; round < 16; ++round) {
    const bool cut = round % 4 >= 2;
    std::atomic<bool> written = false;
    std::jthread writer([&] {
      const std::string& next = versions.at((round + 1) % 2);
      std::this_thread::sleep_for(std::chrono::microseconds(100 * round));
      written = (!cut || ftruncate(file.number(), 1000) == 0) &&
                pwrite(file.number(), next.data(), next.size(), 0) > 0;
    });
    try {
      check_one_set_of_bytes(certifier::Files().read_model(scratch / "model").blob);
    } catch (const Refusal& refusal) {
      CHECK_CONTAINS(refusal.message(),
                     cut && refusal.code ? "the file is cut off" : "it changed while it was read");
    }
    writer.join();
    CHECK(written);
  }
}

TEST_CASE("a read that fails half way ends its hashing thread") {
  std::size_t chunks = 0;
  const auto fill = [&](std::span<std::uint8_t> chunk) {
    if (++chunks == 3) throw Refusal("shrunk");
    std::ranges::fill(chunk, 0);
  };
  CHECK_THROWS_AS(certifier::Blob(std::size_t{8} << 20U, fill, Hashing::while_filling), Refusal);
}

}  // namespace
}  // namespace wai::test
