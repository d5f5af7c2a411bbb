#include <doctest/doctest.h>

#include "tests/support/graphs.hpp"
#include "tests/support/program.hpp"

namespace wai::test {
namespace {

std::string hex_of(std::string_view bytes) {
  std::string hex;
  for (const unsigned char byte : bytes) {
    hex += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  }
  return hex;
}

// abs of a value in [-9, 9]: one decode that completes and one that is refused.
std::string abs_vector() {
  whg1::GraphBuilder builder;
  builder.input(1, {-9, 9});
  builder.then(whg1::Abs{});
  return R"({"decodes":[{"expect":{"outputs":[{"data":["3","4"],"shape":["1","1","2"]}]},)"
         R"("inputs":[{"data":["-3","4"],"shape":["1","1","2"]}],"scalars":[]},)"
         R"({"expect":{"refuse":"field_range"},)"
         R"("inputs":[{"data":["10"],"shape":["1","1","1"]}],"scalars":[]}],"graph":")" +
         hex_of(text_of(Built(builder).file.joined())) +
         R"(","id":"abs/0","load":"ok","profiles":["acc32","acc64"]})" + "\n";
}

const std::string stage_vector =
    R"({"expect":{"coded":true},"id":"s/0","in":{"thr":"1","v":"2"},"modes":{},"op":"coded"})"
    "\n";

void check_result(const Result& result, int status, const std::string& part) {
  CHECK_MESSAGE(result.status == status, result.out, result.err);
  CHECK_CONTAINS(result.out, part);
}

Result judged(const std::string& text, const std::string& flags = "") {
  const Scratch scratch;
  write(scratch / "v.jsonl", text);
  return shell("wai-certify conformance v.jsonl " + flags, scratch.path());
}

// A conformance folder whose index has the one synthetic set wam1_0.
struct Folder : Scratch {
  Folder() {
    copy(fixture("corpus/sets/wam1_0/model.wam"), "model.wam");
    copy(fixture("corpus/" + graph), graph);
    write(*this / "ops-conformance/certificates/index.json", index);
    write(*this / "ops-conformance/vectors/abs.jsonl", abs_vector());
  }

  Result run(const std::string& words = "ops-conformance") const {
    return shell("wai-certify conformance " + words, path());
  }

  const std::string digest =
      shell("openssl dgst -sha256 -r model.wam", fixture("corpus/sets/wam1_0")).out.substr(0, 64);
  const std::string graph = "ops-conformance/certificates/" + digest + "/g_s.whg1";
  const std::string index =
      R"({"sets": [{"name": "one", "synthetic": true, "capability": "c", "lowering": "wam1/1",
          "members": {"model.wam": "model.wam"}, "roles": [")" +
      graph + R"("], "set_sha256": ")" + digest + R"("}]})";
};

}  // namespace

TEST_CASE("conformance: the corpus subset holds, vector by vector") {
  std::size_t lines = 0;
  for (const char* folder : {"graphs", "stage", "vectors"}) {
    for (const Path& file : entries_of(fixture("corpus/ops-conformance") / folder)) {
      lines += lines_of(read(file)).size();
    }
  }
  const std::string count = std::to_string(lines);
  check_result(run({"conformance", fixture("corpus")}), 0,
               "holds: " + count + " of " + count + " vectors passed; digests and graphs hold");
}

TEST_CASE("conformance: one changed output, code or profile fails by its id") {
  const std::string good = abs_vector();
  check_result(judged(good), 0, "holds: 1 of 1 vector passed");
  const auto check = [&](const char* from, const char* to, const std::string& message) {
    const std::string bad = replaced(replaced(good, from, to), "abs/0", "abs/1");
    const Result result = judged(good + bad);
    check_result(result, 1, "abs/1: " + message);
    CHECK_CONTAINS(result.out, "fails: 1 of 2 vectors passed, 1 failed");
    CHECK_CONTAINS(result.out, "fails: v.jsonl:2");
  };
  check(R"(["3","4"])", R"(["3","5"])",
        "decode 0, output 0, element [0][0][1]: the vector says 5, but it is 4");
  check(R"(["3","4"])", R"(["3","18446744073709551620"])", "decode 0, output 0, element [0][0][1]");
  check(R"(["3","4"])", R"(["3"])", "decode 0, output 0, the number of elements");
  check(R"(["1","1","2"])", R"(["1","2","1"])", "decode 0, output 0, the shape");
  check(R"("outputs":[)", R"("outputs":[{},)", "decode 0, the number of outputs");
  check("field_range", "too_large", "decode 1: the vector says too_large, but it is field_range");
  check(R"(["10"])", R"(["9"])", "decode 1: the vector says field_range, but it is completed");
  check(R"(["-3",)", R"(["-30",)", "decode 0: the vector says completed, but it is field_range");
  check(R"("ok")", R"("too_large")", "the load: the vector says too_large, but it is ok");
  check(R"("graph":"57)", R"("graph":"58)",
        "the load: the vector says ok, but it is model_mismatch");
  check(R"("load":"ok",)", "", R"(the answer "load" is missing)");
  check(R"(,"profiles":["acc32","acc64"])", "", R"(the answer "profiles" is missing)");
  check(R"("expect":{"refuse":"field_range"},)", "", R"(the answer "expect" is missing)");
  check(R"({"refuse":"field_range"})", "null", R"(the answer "expect" has the wrong form)");
  check(R"("refuse":"field_range")", "", "decode 1: the vector says completed");
  check(R"("refuse")", R"("outputs":[],"refuse")", "decode 1: the vector says completed");
  check("}]},", R"(}],"refuse":"too_large"},)", "decode 0: the vector says too_large");
  check(R"("acc32",)", "", "the list of profiles: the vector says [acc64]");
  check(R"("acc32","acc64")", R"("acc64","acc32")", "the list of profiles");
  check_result(judged(replaced(replaced(good, "\"57", "\"58"), "\"ok\"", "\"model_mismatch\"")), 1,
               "the number of decodes of a refused graph");
  check_result(judged(replaced(good, R"(["3",)", R"(["2",)"), "--format json"), 1,
               R"("pointer":"/decodes/0/expect/outputs/0/data/0","expected":"2","actual":"3")");
}

TEST_CASE("conformance: a line that is not canonical fails, and says why") {
  const std::string good = abs_vector();
  const auto check = [&](const char* from, const char* to, const char* message) {
    check_result(judged(replaced(good, from, to)), 1, message);
  };
  check(R"("decodes":)", R"("decodes": )", "abs/0: the line is not canonical: byte 11 is white");
  check("abs/0", "abs\\/0", "needless escape");
  check("abs/0", "abs\\n0", "/id has a control character");
  check(R"({"decodes")", R"({"e":null,"decodes")", "/decodes is out of key order");
  check(R"("-3")", "-3", "/decodes/0/inputs/0/data/0 is a number");
  check(R"("-3")", R"("-03")", "has a leading zero");
  check("f7ff", "F7FF", "/graph has upper-case hex");
  check("\n", "", "the last line is not ended by LF");
  check("\n", "\r\n", "lines end in CR LF");
  check("\n", "\n\n", "an empty line");
  check("{", "\xEF\xBB\xBF{", "byte-order mark");
}

TEST_CASE("conformance: what cannot be judged is an error, and the rest is still judged") {
  const std::string good = abs_vector();
  check_result(judged(good + "{\"id\":\n" + good), 2, "2 of 3 vectors passed, 1 not judged");
  check_result(judged(good + replaced(good, R"("graph":)", R"("g":)")), 2,
               R"(abs/0: line 2, column 1: the member "graph" is missing)");
  check_result(judged(replaced(good, "\"57", "\"5")), 2, "odd number of hex digits");
  check_result(judged(replaced(good, "\"57", "\"5g")), 2, "byte 0 of the graph");

  check_result(judged(good, "--max-output 1"), 2, "abs/0: decode 0: the decode needs 2 output");
  check_result(judged(""), 2, "the file is empty");
  check_result(judged("[\n" + good + "]\n"), 2, "it is a list or is indented");
  check_result(judged("id,graph\n"), 2, "it is no vector file");
  check_result(judged(good, "missing.jsonl"), 2, "error: missing.jsonl");
  check_result(run({"conformance", Scratch().path()}), 2, "holds no *.jsonl");
}

TEST_CASE("conformance: stage vectors are run, unless they are to be skipped") {
  const Folder folder;
  write(folder / "ops-conformance/stage/coded.jsonl",
        stage_vector + replaced(stage_vector, "true", "false"));
  check_result(folder.run(), 1, "fails: 2 of 3 vectors passed, 1 failed");
  check_result(folder.run(". --skip-stage"), 0, "holds: 1 of 3 vectors passed, 2 stage vectors");
  check_result(judged(stage_vector, "--skip-stage"), 2, "nothing was judged");
}

TEST_CASE("conformance: an index's digests and graphs are recomputed") {
  const Folder folder;
  const Path index = folder / "ops-conformance/certificates/index.json";
  check_result(folder.run(), 0, "digests and graphs hold for 1 of 1 indexed set");
  CHECK(shell("wai-certify conformance ..", folder / "ops-conformance/vectors").status == 0);
  check_result(folder.run("ops-conformance --root elsewhere"), 2, "elsewhere/model.wam");
  write(index, replaced(folder.index, R"("set_sha256": ")", R"("set_sha256": "0)"));
  check_result(folder.run(), 1, "set one: set_sha256 claims 0");
  write(index, replaced(folder.index, R"("roles")", R"("unclaimed")"));
  check_result(folder.run(), 1, "must have both set_sha256 and roles");
  write(index, "{");
  check_result(folder.run(), 2, "error: ops-conformance/certificates/index.json");
  write(index, folder.index);
  write(folder / folder.graph, read(folder / folder.graph) + "x");
  check_result(folder.run(), 1, "differs from the lowered graph");
}

TEST_CASE("conformance: a lower_* file holds each synthetic role of its form, as lowered") {
  const Folder folder;
  const Path file = folder / "ops-conformance/graphs/lower_wam1.jsonl";
  const std::string good = R"({"decodes":[],"graph":")" + hex_of(read(folder / folder.graph)) +
                           R"(","id":"lower_wam1/one/g_s/0","load":"ok","profiles":["acc64"]})"
                           "\n";
  write(file, good);
  check_result(folder.run(), 0, "2 of 2 vectors passed");
  check_result(folder.run("ops-conformance/graphs/lower_wam1.jsonl"), 0, "1 of 1 vector passed");
  write(file, good + replaced(abs_vector(), "abs/0", "lower_wam1/one/g_s/1"));
  check_result(folder.run(), 1, "lower_wam1/one/g_s/1: its graph is not role g_s of set one");
  write(file, replaced(good, "/one/", "/two/"));
  check_result(folder.run(), 1,
               "lower_wam1/two/g_s/0: its id must start with lower_wam1/<set name>");
  check_result(folder.run(), 1, "role g_s of the synthetic set one has no vector");
  write(file, good);
  remove(folder / "ops-conformance/certificates/index.json");
  check_result(folder.run(), 3, "there is no ../certificates/index.json");
}

}  // namespace wai::test
