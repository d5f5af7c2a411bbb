#include <doctest/doctest.h>

#include "certifier/run/npy.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/program.hpp"

namespace wai::test {
namespace {

using namespace whg1;
using namespace std::string_literals;
using Values = std::vector<std::int64_t>;

std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                bool column_major = false) {
  const std::string header = "{'descr': '" + type +
                             "', 'fortran_order': " + (column_major ? "True" : "False") +
                             ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + data;
}

Tensor tensor_in(const std::string& file) {
  return certifier::request_for({{read_npy(bytes_of(file), certifier::Shapes::of_graph)}})
      .inputs.front();
}
std::string refusal_of(const std::string& file) {
  return outcome_of([&] { tensor_in(file); });
}

std::string decode_of(const std::string& data, const std::string& more = "") {
  return R"({"inputs": [{"shape": [1, 1, 2], "data": [)" + data + "]}]" + more + "}";
}

// total.whg1 gives 3x + its last output, which starts at 1, and refuses a total past 100.
struct Folder : Scratch {
  Folder() {
    GraphBuilder builder;
    const TensorId x = builder.input(1, {-50, 50});
    const TensorId state = builder.input(1, {-100, 100});
    const TensorId scaled = builder.node(Rescale{requant_of(builder, {3})}, {x}, 1);
    builder.set_policy(builder.node(Add{}, {scaled, state}, 1), Policy::check, {-100, 100});
    builder.graph().inputs[1] = {.tensor = state, .kind = InputKind::state, .initial = 1};
    save("total.whg1", builder);
  }

  void save(const Path& name, const GraphBuilder& builder) const {
    write(*this / name, text_of(Built(builder).file.joined()));
  }

  Result run(const std::string& input, const std::string& words = "total.whg1") const {
    write(*this / "in", input);
    return shell("wai-certify run --input in " + words, path());
  }

  void check_error(const std::string& input, const std::string& words, const char* part) const {
    const Result result = run(input, words);
    CHECK(result.status == 2);
    CHECK(result.out.empty());
    CHECK_CONTAINS(result.err, part);
  }
};

}  // namespace

TEST_CASE("run: a list of decodes shares one state, and a refused one leaves it alone") {
  const Folder folder;
  const std::string list =
      "[" + decode_of(R"(1, "-2")") + "," + decode_of("40, 0") + "," + decode_of("10, 10") + "]";
  const Result result = folder.run(list);
  CHECK(result.out == R"({"outputs":[{"data":["4","-5"],"shape":["1","1","2"]}]}
{"refuse":"field_range"}
{"outputs":[{"data":["34","25"],"shape":["1","1","2"]}]}
)");
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "refused: in: field_range: decode 1, node 1 (add)");
  CHECK(folder.run(list, "total.whg1 -o out.json").out.empty());
  CHECK(read(folder / "out.json") == result.out);
  CHECK(folder.run(decode_of("1, 2")).status == 0);
}

TEST_CASE("run: --trace gives what each value reached, up to the node that refuses") {
  const Folder folder;
  const std::string x = R"({"bits":"7","hi":"40","lo":"-2"})";
  const std::string tripled = R"("bits":"8","hi":"120","lo":"-6")";
  CHECK(folder.run(decode_of("40, -2"), "total.whg1 --trace").out ==
        R"({"nodes":[{"index":0,"intermediates":{"rq.p":{)" + tripled + R"(},"rq.q":{)" + tripled +
            R"(},"rq.t":)" + x + R"(,"rq.y":{)" + tripled + R"(}},"op":"rescale","out":[{)" +
            tripled + R"(,"result":{)" + tripled + R"(},"tensor":2}]},)" +
            R"({"index":1,"intermediates":{},"op":"add","out":[{"result":)" +
            R"({"bits":"8","hi":"121","lo":"-5"},"tensor":3}]}],"refuse":"field_range"})" + "\n");
  CHECK(folder.run(decode_of("51, 0"), "total.whg1 --trace").out ==
        "{\"nodes\":[],\"refuse\":\"field_range\"}\n");
}

TEST_CASE("run: a witness names its graph, and --role chooses among several") {
  const Folder folder;
  GraphBuilder other;
  other.input(1, {-9, 9});
  other.then(Abs{});
  folder.save("abs.whg1", other);
  write(folder / "set.json", R"({"capability": "", "lowering": "whg1/1",
                                 "members": {"a.whg1": "abs.whg1", "b.whg1": "total.whg1"}})");
  const std::string witness =
      decode_of("-1, 2", R"(, "graph": "b", "node": 0, "key": "any words", "value": "6")");
  CHECK_CONTAINS(folder.run(witness, "set.json").out, R"(["-2","7"])");
  CHECK_CONTAINS(folder.run(decode_of("-1, 2"), "set.json --role a").out, R"(["1","2"])");
  folder.check_error(decode_of("1, 2"), "set.json", "choose with --role one of: a, b");
  folder.check_error(witness, "set.json --role a", R"(it is for the graph "b", but --role)");
  folder.check_error(witness, "abs.whg1", R"(abs.whg1: it has no graph "b")");
  folder.check_error("[" + witness + "," + replaced(witness, "\"b\"", "\"a\"") + "]", "set.json",
                     "one run has one graph");
}

TEST_CASE("run: bad input is an error that names its place, and nothing is run") {
  const Folder folder;
  const auto check = [&](const std::string& input, const char* part) {
    folder.check_error(input, "total.whg1", part);
  };
  check("[" + decode_of("1, 2") + "," + decode_of("1") + "]", "in: /1/inputs/0/data (line 1");
  check(decode_of("1, 2.5"), "2.5 is not an integer");
  check(decode_of("1, 9223372036854775808"), "outside the allowed range");
  check(replaced(decode_of("1, 2"), "1, 1, 2", "1, 2"), "a shape is [channels, height, width]");
  check("[1, 2]", R"(a decode is {"inputs")");
  check("[]", "the list holds no decode");
  check("", "the file is empty");
  check("1,2\n", "neither a JSON object or list nor a NumPy .npy file");
  check("PK\x03\x04", "as an .npz file is");
  folder.check_error(decode_of("1, 2"), "total.whg1 --scalar 1", "are for .npy");
  folder.check_error(decode_of("1, 2"), "total.whg1 -o in", "is not written over");
  CHECK_CONTAINS(run({"run", folder / "total.whg1"}).err, "run needs --input");
  CHECK_CONTAINS(run({"run", "-", "--input", "-"}).err, "only one file can be standard input");
}

TEST_CASE("run: a graph that does not meet acc64 is not run") {
  const Folder folder;
  GraphBuilder builder;
  builder.input(2, any_element);
  builder.then(ChunkAdd{}, 1);
  folder.save("wide.whg1", builder);
  folder.check_error(decode_of("1, 2"), "wide.whg1",
                     "wide.whg1: model_mismatch: node 0 (chunk_add)");
}

TEST_CASE("run: past a limit of this program's it is an error, which a flag lifts") {
  const Folder folder;
  const std::string one = decode_of("1, 2");
  folder.check_error(one, "total.whg1 --max-operations 5", "--max-operations raises the limit");
  folder.check_error(one, "total.whg1 --max-memory 5", "--max-memory raises the limit");
  folder.check_error(one, "total.whg1 --max-output 1", "in: decode 0: the decode needs 2 output");
  folder.check_error(one, "total.whg1 --max-output 1e9", "takes a whole number");
  const std::string two = "[" + one + "," + one + "]";
  CHECK(folder.run(two, "total.whg1 --max-output 2").status == 0);
  folder.check_error(two, "total.whg1 --max-output 3 -o out", "more than 3 output elements");
  CHECK_FALSE(exists(folder / "out"));
  // A decode reads 4 elements as inputs and 6 as operands, and computes 4 at 10 operations each.
  CHECK(folder.run(one, "total.whg1 --max-operations 50").status == 0);
  folder.check_error(two, "total.whg1 --max-operations 50", "in: its 2 decodes together need");
  for (const char* limit : {"N=100000000000", "BYTES=2147483648", "N=33554432"}) {
    CHECK_CONTAINS(run({"run", "--help"}).out, limit);
  }
}

TEST_CASE("run: .npy goes in, with scalars, and comes out as NumPy writes it") {
  const Folder folder;
  const std::string x = npy("|i1", "(1, 1, 2)", "\x01\xfe");
  const std::string expected =
      "\x93NUMPY\x01\x00v\x00{'descr': '<i8', 'fortran_order': False, 'shape': (1, 1, 2), }"s +
      std::string(55, ' ') + "\n" + from_hex("0400000000000000fbffffffffffffff");
  CHECK(folder.run(x, "total.whg1 -o y.npy").out.empty());
  CHECK(read(folder / "y.npy") == expected);
  CHECK_CONTAINS(folder.run(x, "total.whg1 --npy-dir out").out, R"(["4","-5"])");
  CHECK(read(folder / "out/decode-0-output-0.npy") == expected);
  CHECK_CONTAINS(folder.run(x, "total.whg1 -o y.npy --trace").out, R"("tensor":3}]}]})");
  CHECK(folder.run(npy("|u1", "(1,)", "\xff"), "total.whg1 -o no.npy").status == 1);
  CHECK_FALSE(exists(folder / "no.npy"));
  folder.check_error("[" + decode_of("1, 2") + "," + decode_of("1, 2") + "]", "total.whg1 -o y.npy",
                     "use --npy-dir");

  GraphBuilder builder;
  const TensorId first = builder.input(1, {-9, 9});
  const TensorId second = builder.input(1, {-9, 9});
  builder.node(Concat{}, {first, second, builder.then(Fill{builder.scalar({-9, 9})})}, 3);
  folder.save("three.whg1", builder);
  CHECK_CONTAINS(folder.run(x, "three.whg1 --input y.npy --scalar -7").out,
                 R"(["1","-2","4","-5","-7","-7"])");
}

TEST_CASE("npy: every integer type, both byte orders and both element orders are read") {
  CHECK(tensor_in(npy("|u1", "(2,)", "\x7f\x80")).data == Values{127, 128});
  CHECK(tensor_in(npy("|i1", "(2,)", "\x7f\x80")).data == Values{127, -128});
  CHECK(tensor_in(npy("<i2", "()", "\x01\x80")).data == Values{-32767});
  CHECK(tensor_in(npy(">i2", "(1L,)", "\x01\x80")).data == Values{384});
  CHECK(tensor_in(npy("<u4", "(1,)", "\xff\xff\xff\xff")).data == Values{4294967295});
  CHECK(tensor_in(npy(">i8", "(1,)", from_hex("8000000000000000"))).data == Values{int64_min});
  CHECK(tensor_in(npy(">u8", "(1,)", from_hex("7fffffffffffffff"))).data == Values{int64_max});
  const std::string twelve = from_hex("000102030405060708090a0b");
  CHECK((tensor_in(npy("|i1", "(1, 2, 3, 2)", twelve, true)) ==
         Tensor{2, {3, 2}, {0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11}}));
  CHECK((tensor_in(npy("|i1", "(3, 4)", twelve)).size == Size{3, 4}));
  std::string second_version = npy("|i1", "(1,)", "\x05").insert(10, 2, '\0');
  second_version[6] = 2;
  CHECK(tensor_in(second_version).data == Values{5});
}

TEST_CASE("npy: anything else is refused with its cause") {
  const std::string good = npy("<i2", "(2,)", "abcd");
  CHECK_CONTAINS(refusal_of(npy("<f4", "(1,)", "abcd")),
                 "the type '<f4', and a graph takes integers");
  CHECK_CONTAINS(refusal_of(npy("|O", "(1,)", "")), "the type '|O'");
  CHECK_CONTAINS(refusal_of(replaced(good, "'<i2'", "[('a'")), "it holds records");
  CHECK_CONTAINS(refusal_of(npy("|i1", "(2, 1, 1, 1)", "ab")), "a batch of 2");
  CHECK_CONTAINS(refusal_of(npy(">u8", "(1,)", from_hex("8000000000000000"))), "past 64 signed");
  CHECK_CONTAINS(refusal_of(good + "e"), "it has 5 bytes of data; 1x1x2 elements");
  CHECK_CONTAINS(refusal_of(npy("<i8", "(2147483648, 2147483648, 4)", "")), "0 bytes of data");
  CHECK_CONTAINS(refusal_of(replaced(good, "\x01", "\x04")), "version 4");
  for (const char* shape : {"(-1,)", "(4294967296,)", "2", "(2"}) {
    CHECK_CONTAINS(refusal_of(npy("<i2", shape, "abcd")), "header is damaged");
  }
  CHECK_CONTAINS(refusal_of(replaced(good, "shape", "shapo")), "header is damaged");
  for (std::size_t size = 0; size < good.size(); ++size) {
    CHECK(refusal_of(good.substr(0, size)) != "ok");
  }
}

}  // namespace wai::test
