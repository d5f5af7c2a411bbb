// The first form of the command line, as a user runs it.
#include <doctest/doctest.h>
#include <wai/certify.hpp>

#include "tests/support/program.hpp"

namespace wai::test {
namespace {

const Path narrow_set = fixture("corpus/sets/int_synth_acc32");
const std::string narrow_digest =
    "98a72325fc7b004e9c18f9b86711fe102df32619124872559f89adce9b903422";

std::string certificate_in(const Path& set) { return read(set / "expected.cert.json"); }

// A writable copy of a set, with further members in its set.json.
Path set_with(const Scratch& scratch, const Path& set, const std::string& members) {
  const Path copy = scratch.copy(set, "set");
  write(copy / "set.json", replaced(read(set / "set.json"), "{", "{" + members + ","));
  return copy;
}

void check_error(const Result& result, std::string_view message) {
  CHECK(result.status == 2);
  CHECK(result.out.empty());
  CHECK(result.err.starts_with("error: "));
  CHECK_CONTAINS(result.err, message);
}

TEST_CASE("certify: the example, with its summary") {
  const Result result = run({"example/set.json"}, fixture(""));
  CHECK(result.status == 0);
  CHECK(result.out == read(fixture("example/cert.json")));
  CHECK(result.err ==
        "example/set.json: int_synth/1, 1 graph, 4 nodes; meets acc32\n"
        "  acc64: met\n"
        "  acc32: met\n"
        "  widest accumulator: 18 bits (convT.acc of graph synth, node 2)\n");
}

TEST_CASE("certify: every way to name a model gives the same certificate") {
  const Scratch scratch;
  const Path set = scratch.copy(narrow_set, "set");
  for (const char* line :
       {"wai-certify set.json", "wai-certify .", "wai-certify certify set.json",
        "wai-certify - < set.json", "wai-certify int_synth.json", "wai-certify -o - -- set.json",
        "cat int_synth.json | wai-certify -", "cp set.json x.whg1 && wai-certify x.whg1"}) {
    INFO(std::string(line));
    const Result result = shell(line, set);
    CHECK(result.status == 0);
    CHECK(result.out == certificate_in(narrow_set));
  }
  CHECK(shell("wai-certify - < add-saturates.whg1", fixture("corpus/edges")).out ==
        read(fixture("corpus/edges/add-saturates.cert.json")));
}

TEST_CASE("certify: a lone member needs its capability") {
  for (const auto& [name, member] :
       {std::pair{"wam1_0", "model.wam"}, {"wmb1_0", "model.wmb"}, {"whm1_splat_0", "g_s.whm"}}) {
    const Path set = fixture("corpus/sets") / name;
    const std::string expected = certificate_in(set);
    const std::size_t start = std::string_view(R"({"capability":")").size();
    const std::string capability = expected.substr(start, expected.find('"', start) - start);
    CHECK(run({set / member, "--capability", capability}).out == expected);
    check_error(run({set / member}), "give --capability");
  }
  CHECK(run({narrow_set / "int_synth.json", "--capability", "x"}).out ==
        replaced(certificate_in(narrow_set), "wai.neural.int_synth", "x"));
  check_error(run({narrow_set, "--capability", "x"}), "--capability is for a file that has none");
}

TEST_CASE("certify: a required profile that is not met exits 1, and says what to run next") {
  const Path cases = fixture("audit-cases");
  const Result lenient = run({"int16-517-terms.whg1", "--require", "acc64"}, cases);
  const Result strict = run({"int16-517-terms.whg1", "--require", "acc32"}, cases);
  CHECK(lenient.status == 0);
  CHECK(strict.status == 1);
  CHECK(strict.out == lenient.out);
  CHECK_CONTAINS(lenient.err, "acc32: not met at node 0 (conv): conv.acc needs 33 bits; 32 are");
  CHECK_FALSE(contains(lenient.err, "fails"));
  CHECK_CONTAINS(strict.err, "fails: acc32 is required and not met\n");
  CHECK_CONTAINS(strict.err, "wai-certify explain int16-517-terms.whg1 --node graph:0\n");
  CHECK_CONTAINS(strict.err, "wai-certify audit int16-517-terms.whg1 --target acc32\n");
  CHECK(run({"int16-516-terms.whg1", "--require", "acc32"}, cases).status == 0);
  CHECK_CONTAINS(run({fixture("corpus/sets/int_synth_past_i64")}).err, "fails: acc64 is required");
}

TEST_CASE("certify: the stricter of --require and the set's own counts") {
  const Path wide = fixture("corpus/sets/int_synth_wide");
  const Scratch strict;
  const Scratch lenient;
  CHECK(run({set_with(strict, wide, R"("require":"acc32")"), "--require", "acc64"}).status == 1);
  CHECK(run({set_with(lenient, wide, R"("require":"acc64")")}).status == 0);
  CHECK(run({lenient / "set", "--require", "acc32"}).status == 1);
}

TEST_CASE("certify: a saturate policy past 32 bits fails acc32, and the certificate stands") {
  const Result result =
      run({fixture("audit-cases/saturate-past-32-bits.whg1"), "--require", "acc32"});
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.out, R"("verdict":{"acc32":true)");
  CHECK_CONTAINS(result.err, "node 0 (relu): its saturate policy can put its output outside 32");
  CHECK_CONTAINS(result.err, "so the certificate still says acc32");
}

TEST_CASE("certify: -o takes the certificate, and -q silences all but errors") {
  const Scratch scratch;
  write(scratch / "cert.json", std::string(100'000, 'x'));
  const Result result = run({narrow_set, "-q", "-o", scratch / "cert.json"});
  CHECK(result.status == 0);
  CHECK(result.out + result.err == "");
  CHECK(read(scratch / "cert.json") == certificate_in(narrow_set));

  const Path failing = fixture("corpus/sets/int_synth_past_i64");
  CHECK(run({failing, "--quiet", "--output", scratch / "cert.json"}).status == 1);
  CHECK(read(scratch / "cert.json") == certificate_in(failing));
  check_error(run({scratch / "absent.json", "-q"}), "absent.json: cannot be read");
}

TEST_CASE("certify: a refusal writes nothing") {
  const Scratch scratch;
  write(scratch / "cert.json", "before");
  // This set is refused late, by the bounds pass.
  const Path set = fixture("corpus/refused-sets/whm1_empty_check");
  check_error(run({set, "-o", scratch / "cert.json", "--emit-graphs", scratch / "graphs"}),
              "g_s.whm: model_mismatch: lowered graph g_s, node 0 (conv), byte 188: ");
  check_error(run({set, "-o", scratch / "new.json"}), "model_mismatch");
  CHECK(read(scratch / "cert.json") == "before");
  CHECK(entries_of(scratch.path()).size() == 1);
}

TEST_CASE("certify: a claimed digest chooses the listing, and --listing does otherwise") {
  const Path claiming = fixture("corpus/edges/claims-sha256sum-listing");
  const Result claimed = run({claiming, "--listing", "space"});
  CHECK(claimed.out == certificate_in(claiming));
  CHECK_CONTAINS(claimed.err, "set_sha256 holds with the sha256sum listing");

  const Scratch scratch;
  const Path set = scratch.copy(claiming, "set");
  write(set / "set.json", replaced(read(set / "set.json"), "set_sha256", "comment"));
  CHECK(run({set, "--listing", "sha256sum"}).out == certificate_in(claiming));
  CHECK(run({set}).out != certificate_in(claiming));
  CHECK(run({set}).out == run({set, "--listing", "space"}).out);
}

TEST_CASE("certify: a false digest exits 1, and the certificate carries the true one") {
  const Scratch scratch;
  const std::string other = narrow_digest.substr(0, 63) + "3";
  const Result result = run({set_with(scratch, narrow_set, R"("set_sha256":")" + other + '"')});
  CHECK(result.status == 1);
  CHECK(result.out == certificate_in(narrow_set));
  CHECK_CONTAINS(result.err, "fails: set_sha256 claims " + other);
}

TEST_CASE("certify: claimed role graphs must be there, well named, and the same to the byte") {
  const std::string path = "g/" + narrow_digest + "/synth.whg1";
  const std::string graph =
      read(fixture("corpus/ops-conformance/certificates") / narrow_digest / "synth.whg1");
  const auto claim = [](const std::string& roles, const std::string& file,
                        const std::string& bytes) {
    const Scratch scratch;
    const Path set = set_with(scratch, narrow_set, R"("roles":[)" + roles + "]");
    write(set / file, bytes);
    const Result result = run({set});
    return std::to_string(result.status) + result.err.substr(result.err.find("node ") + 7);
  };
  const auto at = [&](const std::string& file, const std::string& bytes) {
    return claim('"' + file + '"', file, bytes);
  };
  CHECK(at(path, graph) == "0\n  role synth: the committed graph is the lowered one\n");
  CHECK(at(path.substr(2), graph).starts_with("0"));
  const std::vector<std::pair<std::string, std::string>> faults{
      {at(path, graph + '\0'), "differs from the lowered graph"},
      {at(path, graph.substr(0, graph.size() - 1) + '\1'), "differs from the lowered graph"},
      {at(replaced(path, "g/", "g"), graph), "does not end in"},
      {at(replaced(path, "synth", "Synth"), graph), "does not end in"},
      {at(replaced(path, "98a", "98b"), graph), "does not end in"},
      {at("synth.whg1", graph), "does not end in"},
      {claim('"' + path + '"', "elsewhere", graph), "is missing"},
      {claim("", path, graph), "roles lists 0 graph(s), but the set lowers to 1"},
  };
  for (const auto& [outcome, reason] : faults) {
    CHECK(outcome.starts_with("1\nfails: "));
    CHECK_CONTAINS(outcome, reason);
  }
}

TEST_CASE("certify: a set.json's own conditions") {
  const Scratch scratch;
  const Path set = scratch.copy(fixture("corpus/sets/world_0"), "set");
  const std::string manifest = read(set / "set.json");
  const auto with = [&](std::string_view from, std::string_view to) {
    write(set / "set.json", replaced(manifest, from, to));
    return run({set});
  };
  check_error(with(R"("c": "2",)", ""), "the member \"c\" is missing");
  check_error(with(R"("2")", R"("4294967298")"), "4294967298 is outside");
  check_error(with(R"("capability")", R"("other")"), "the member \"capability\" is missing");
  check_error(with("example.world", R"(a\tb)"), "/capability (line 3");
  check_error(with("world/1", "world/2"), "/lowering (line 4");
  check_error(with(R"(: "T.whm")", R"(: "absent")"), "/members/T.whm: ");
  check_error(with(R"(: "T.whm")", R"(: "")"), "it is not a file's path");
  check_error(with("{", R"({"require":"acc16",)"), R"(it must be "acc32" or "acc64")");
}

TEST_CASE("certify: bad usage exits 2") {
  check_error(run({}), "MODEL is required");
  check_error(run({narrow_set, narrow_set}), "takes one MODEL");
  check_error(run({narrow_set, "--require", "acc16"}), "--require: it takes one of acc32, acc64");
  check_error(run({narrow_set, "--listing", "tab"}), "--listing: it takes one of space, sha256sum");
  check_error(run({narrow_set, "--format", "json"}), "has no option --format");
  check_error(run({narrow_set, "-o"}), "--output");
}

TEST_CASE("--help shows examples, and --version names the operator set") {
  const Result help = run({"--help"});
  CHECK(help.status == 0);
  CHECK_CONTAINS(help.out, "Examples:\n  wai-certify set.json");
  const Result versions = run({"--version"});
  CHECK(versions.status == 0);
  CHECK(versions.out == "wai-certify " + std::string(version()) + " (wai-ops/1)\n");
}

}  // namespace
}  // namespace wai::test
