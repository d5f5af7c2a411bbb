#include "tests/support/corpus.hpp"

#include <doctest/doctest.h>
#include <wai/certify.hpp>

#include <map>

#include "certifier/json/document.hpp"
#include "tests/support/program.hpp"

namespace wai::test {
namespace {

void check_vector(const std::string& line, const std::string& expected) {
  const json::Document document(line);
  const json::Value vector = document.root();
  INFO(std::string(vector.at("id").string()));
  try {
    const Certification certified = certify_graph(from_hex(vector.at("graph").string()));
    CHECK(certified.certificate == expected);
  } catch (const RefusedModel& refusal) {
    CHECK_MESSAGE(expected == "null", std::string(refusal.what()));
    CHECK(refusal.code() == std::string(vector.at("load").string()));
  }
}

void check_certificate(const Path& model, const Path& expected_file) {
  const std::string expected = read(expected_file);
  const Result result = run({model});
  CHECK(result.out == expected);
  CHECK_MESSAGE(result.status == (contains(expected, R"("acc64":true)") ? 0 : 1), result.err);
}

}  // namespace

std::size_t check_vector_certificates(const Path& corpus) {
  std::size_t count = 0;
  for (const Path& folder : entries_of(corpus / "expected")) {
    for (const Path& file : entries_of(folder)) {
      const auto expected = lines_of(read(file));
      const auto vectors =
          lines_of(read(corpus / "ops-conformance" / folder.filename() / file.filename()));
      REQUIRE(vectors.size() == expected.size());
      for (std::size_t i = 0; i < vectors.size(); ++i) check_vector(vectors[i], expected[i]);
      count += vectors.size();
    }
  }
  return count;
}

std::size_t check_model_certificates(const Path& folder) {
  std::size_t count = 0;
  for (const Path& entry : entries_of(folder)) {
    INFO(entry.string());
    if (exists(entry / "set.json")) {
      check_certificate(entry, entry / "expected.cert.json");
    } else if (entry.extension() != ".whg1") {
      continue;
    } else if (entry.filename().string().starts_with("refused-")) {
      const Result result = run({entry});
      CHECK(result.status == 2);
      CHECK_CONTAINS(result.err, entry.stem() == "refused-weight-count-wraps" ? ": model_mismatch: "
                                                                              : ": too_large: ");
    } else {
      check_certificate(entry, Path(entry).replace_extension(".cert.json"));
    }
    ++count;
  }
  return count;
}

std::size_t check_refused_sets(const Path& folder) {
  std::map<std::string, std::string> reasons;
  for (const std::string& line : lines_of(read(fixture("refusal-reasons.tsv")))) {
    reasons[line.substr(0, line.find('\t'))] = line.substr(line.find('\t') + 1);
  }
  const std::vector<Path> sets = entries_of(folder);
  for (const Path& set : sets) {
    INFO(set.string());
    // Some borrow members from the corpus's valid sets.
    const Result result = run({"set.json", "--root", folder.parent_path()}, set);
    CHECK(result.status == 2);
    CHECK(result.out.empty());
    CHECK_CONTAINS(result.err, reasons.at(set.filename()));
  }
  return sets.size();
}

std::size_t check_emitted_graphs(const Path& corpus) {
  const json::Document index(read(corpus / "ops-conformance/certificates/index.json"));
  std::size_t count = 0;
  for (const json::Value entry : index.root().at("sets").items()) {
    const Path set = corpus / "sets" / entry.at("name").string();
    INFO(set.string());
    const Scratch scratch;
    run({set, "--emit-graphs", scratch.path()});
    const Path folder = scratch / entry.at("set_sha256").string();
    CHECK(entries_of(scratch.path()) == std::vector{folder});
    CHECK(entries_of(folder).size() == entry.at("roles").items().count());
    for (const json::Value role : entry.at("roles").items()) {
      const Path graph = corpus / role.string();
      CHECK(read(folder / graph.filename()) == read(graph));
      ++count;
    }
  }
  return count;
}

}  // namespace wai::test
