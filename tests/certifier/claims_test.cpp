// A set.json's claims, and the slips that would otherwise leave one unchecked.
#include "certifier/claims/claims.hpp"

#include <doctest/doctest.h>

#include "tests/support/files.hpp"
#include "tests/support/graphs.hpp"

namespace wai::test {
namespace {

using namespace certifier;
using report::Finding;

std::string graph_with_top(std::int64_t top) {
  whg1::GraphBuilder builder;
  builder.input(1, {0, top});
  builder.then(whg1::Relu{});
  return std::string(text_of(Built(builder).file.joined()));
}

// A set whose roles r10, r11, ... are all one graph.
struct Roles {
  explicit Roles(int count) {
    set.lowering = "whg1/1";

    const SharedBlob blob = Blob::copy_of(bytes_of(graph_with_top(5)));
    for (int i = 0; i < count; ++i) {
      set.members.emplace("r" + std::to_string(10 + i) + ".whg1", File{"g", blob});
    }
  }

  // Claims the next role's graph, and writes it.
  void commit(const std::string& bytes, Listing listing = Listing::space,
              const std::string& extension = ".whg1") {
    if (!manifest.claimed_roles) manifest.claimed_roles.emplace();
    std::vector<std::string>& paths = *manifest.claimed_roles;
    paths.push_back(SetDigests::of(set)[listing] + "/r" + std::to_string(10 + paths.size()) +
                    extension);
    write(scratch / paths.back(), bytes);
  }

  std::vector<Finding> judged() const {
    Files files;
    const ListedSet listed(manifest, origin_of_index(scratch / "index.json", {scratch.path()}), "",
                           files);
    return judge_claims(Model(set), {set, listed}, Listing::space, files).findings;
  }

  Scratch scratch;
  Set set;
  Manifest manifest;
};

std::string manifest_with(const std::string& members) {
  const json::Document document(R"({"capability":"","lowering":"whg1/1","members":{},)" + members +
                                "}");
  return outcome_of([&] { read_manifest(document.root()); });
}

}  // namespace

TEST_CASE("claims: a digest is 64 hex digits, and a role's path ends in it") {
  const std::string digest(64, 'a');
  CHECK(is_digest(digest));
  CHECK(is_digest(std::string(64, 'F')));
  for (const std::string& text : {digest + "a", digest.substr(1), digest.substr(1) + "g"}) {
    CHECK_FALSE(is_digest(text));
  }
  CHECK(ends_in_role("ab/r.whg1", "ab", "r"));
  CHECK(ends_in_role("x/AB/r.whg1", "ab", "r"));
  for (const char* path : {"b/r.whg1", "xab/r.whg1", "ac/r.whg1", "ab/s.whg1", "ab_r.whg1"}) {
    CHECK_FALSE(ends_in_role(path, "ab", "r"));
  }
}

TEST_CASE("claims: the report says whether a digest is of one member or of a listing") {
  for (const int count : {1, 2}) {
    Roles roles(count);
    roles.manifest.claimed_digest = SetDigests::of(roles.set)[Listing::space];
    CHECK_CONTAINS(roles.judged().at(0).message, count == 1 ? "the one member" : "space listing");
  }
}

TEST_CASE("claims: a role's folder may follow either listing only if no digest is claimed") {
  Roles roles(2);
  roles.commit(graph_with_top(5), Listing::space);
  roles.commit(graph_with_top(5), Listing::sha256sum);
  CHECK((roles.judged().back().outcome == report::Outcome::holds));
  roles.manifest.claimed_digest = SetDigests::of(roles.set)[Listing::space];
  CHECK((roles.judged().back().outcome == report::Outcome::fails));
}

TEST_CASE("claims: every differing graph fails, and the first 16 are explained") {
  Roles roles(20);
  for (int i = 0; i < 20; ++i) roles.commit(graph_with_top(i < 2 ? 5 : 6));
  std::string pattern;
  for (const Finding& finding : roles.judged()) {
    pattern += finding.outcome == report::Outcome::holds ? '.' : finding.actual ? 'E' : 'f';
  }
  CHECK(pattern == ".." + std::string(16, 'E') + "ff");
}

TEST_CASE("claims: only a file that is named as a graph is described") {
  Roles roles(2);
  roles.commit(graph_with_top(6), Listing::space, ".txt");
  roles.commit("WHG1");
  const std::vector<Finding> findings = roles.judged();
  CHECK(findings.at(0).message.ends_with("/r10.whg1"));
  CHECK_CONTAINS(findings.at(1).message, "the committed file is no graph: model_mismatch");
}

TEST_CASE("claims: a member that was meant as a claim is refused, not ignored") {
  CHECK(manifest_with(R"("notes":1,"set_sha256":"0","sha256":"0")") == "ok");
  for (const std::string key : {"set_sha265", "set_hash", "SET_DIGEST", "sha256"}) {
    CHECK_CONTAINS(manifest_with('"' + key + R"(":"0")"), R"(did you mean "set_sha256")");
  }
  CHECK_CONTAINS(manifest_with(R"("require":"acc16")"), R"(it must be "acc32" or "acc64")");
  const json::Document index(R"({"sets":[],"set_hash":"0"})");
  CHECK(read_index(index.root()).entries.empty());
}

TEST_CASE("a JSON comment is named as such, even when it is glued on or holds a quote") {
  for (const char* text : {"[1/* a */]", "[1# a\n]", "[1, // a \" b\n 2]", "[1, /* \" */ 2]"}) {
    CHECK_CONTAINS(outcome_of([&] { const json::Document document{std::string_view(text)}; }),
                   "JSON allows no comment");
  }
}

}  // namespace wai::test
