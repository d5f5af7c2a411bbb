"""What each command says of an ONNX model, and that it claims no more than the integer sums."""

import json
import os
import shutil
import unittest

from foreign_case import interval, read_npy
from harness import sha256
from model import Model, field
from onnx_case import CASES, EXAMPLE, OnnxCase

SUMS = {"activation": "z8", "weight": "s8", "accumulator": "s32"}
EXTERNAL = (CASES / "stored-externally.onnx").read_bytes(), (CASES / "stored-externally.bin").read_bytes()


def two_sums(first, second, between=lambda m, x: x):
    m = Model()
    x = between(m, m.through(m.input("float32", [1, 1]), "uint8", 1.0))
    y = m.through(m.node("MatMul", x, m.weights([first], [1, 1], scale=1.0)), "uint8", 100.0)
    return m.output(m.node("MatMul", y, m.weights([second], [1, 1]))).bytes()


def with_external(*places):
    m = Model()
    x = m.through(m.input("float32", [1, 2]))
    for place in places:
        m.output(m.node("MatMul", x, m.node("DequantizeLinear", m.constant("int8", [], [2, 1], place), *m.scaling())))
    return m.bytes()


class Claims(OnnxCase):
    def test_every_report_says_that_only_the_sums_are_claimed(self):
        shutil.copy(EXAMPLE, self.folder / "m.onnx")
        self.expect(0, "wai-certify m.onnx -o m.cert.json", "integer sums", "floating point", "Softmax", "QuantizeLinear")
        lines = ["check .", "check m.cert.json --no-model", "explain m.onnx", "explain m.cert.json", "diff m.onnx m.onnx",
                 "audit m.onnx --target acc32", "audit m.onnx --target x86-avx2", "audit m.onnx --target acc32 --headroom 20",
                 "audit m.onnx --target acc32 --target x86-avx2", "audit m.cert.json --target acc32 --no-model", "audit m.cert.json --target fp32"]
        for line in lines:
            for format in ["text", "json", "html"] + ([] if "explain" in line else ["github", "sarif", "junit", "markdown"]):
                with self.subTest(line, format=format):
                    result = self.shell(f"wai-certify {line} --format {format}")
                    self.assertIn("integer sums", result.out, result.err)
                    self.assertIn("floating point", result.out)
                    self.assertNotRegex(result.out, "runs? exactly")

    def audit(self, model, mode, *flags, **target):
        self.write("npu.json", {"name": "npu", "modes": [SUMS | mode], **target})
        return self.run_program("audit", model, "--target", "npu.json", *flags).status

    def test_nothing_after_a_sum_and_its_bias_is_judged(self):
        unusable = {"stored": "s2", "requant": [{"multiplier": "u2", "shift": [0, 0], "rounding": ["floor"]}]}
        for name in ["add-residual", "qlinear-network", "average-pool", "conv-float-output"]:
            self.assertEqual(self.audit(CASES / f"{name}.onnx", unusable, tensor="s2", operators={"unsupported": ["conv", "add"]}), 0, name)

    def test_the_bias_is_judged(self):
        model = CASES / "overflow-bias-qdq.onnx"
        for mode, status in [({}, 1), ({"requant": "software"}, 1), ({"accumulator": "s33"}, 0), ({"bias_after": True}, 0),
                             ({"bias_after": True, "requant": [{}]}, 3), ({"bias_after": True, "bias": "s32"}, 0), ({"bias_after": True, "bias": "s16"}, 1)]:
            self.assertEqual(self.audit(model, mode), status, mode)

    def test_a_model_with_no_sum_is_undetermined(self):
        for name in ["sigmoid", "depth-and-space", "max-pool"]:
            for target in ["acc32", "acc64", "cmsis-nn"]:
                findings = self.report("audit", CASES / f"{name}.onnx", "--target", target, status=3)["findings"]
                self.assertEqual([one["rule"] for one in findings], ["nothing-claimed"])

    def proved_sums(self, *flags):
        nodes = self.report("explain", "m.onnx", "--tight", *flags)["graphs"][0]["nodes"]
        return [interval(node["intermediates"]["conv.acc"]["proved"]) for node in nodes if "conv.acc" in node["intermediates"]]

    def test_each_proof_starts_from_the_whole_range(self):
        # The second sum reads only 0 to 3 in our arithmetic.
        self.write("m.onnx", two_sums(1, 100))
        self.assertEqual(self.proved_sums(), [[0, 255], [0, 25500]])
        self.assertEqual(self.proved_sums("--input-range", "0:10"), [[0, 10], [0, 25500]])
        self.assertEqual(self.audit("m.onnx", {"accumulator": "s15"}), 3)
        self.expect(0, "wai-certify audit m.onnx --target x86-avx2 --input-range 0:10", "stored integers may form larger products")
        self.write("m.onnx", two_sums(1, 100, lambda m, x: m.through(x, "uint8", 2.0)))
        self.assertEqual(self.proved_sums("--input-range", "0:10")[0], [0, 255])
        self.write("m.onnx", two_sums(1, 100, lambda m, x: m.node("Relu", x)))
        self.assertEqual(self.proved_sums("--input-range", "0:10"), [[0, 10], [0, 25500]])

    def test_no_input_of_the_model_refutes_a_sum_with_a_dynamic_zero_point(self):
        m = Model()
        zero = m.node("DynamicQuantizeLinear", m.constant("float32", [-1.0, 1.0]), outputs=3)[2]
        self.write("m.onnx", m.output(m.node("MatMulInteger", m.input("uint8", [1, 2]), m.constant("int8", [127, 127], [2, 1]), zero)).bytes())
        self.assertEqual([self.audit("m.onnx", {"accumulator": width}) for width in ["s16", "s17"]], [3, 0])

    def test_a_bias_past_32_bits_takes_the_mode_with_the_widest_bias(self):
        m = Model()
        x = m.through(m.input("float32", [1, 1]), "int16", 1.0)
        self.write("m.onnx", m.output(m.node("Gemm", x, m.weights([1], [1, 1], scale=1.0), m.constant("float32", [2.0**35]))).bytes())
        self.expect(0, "wai-certify audit m.onnx --target ethos-u55")

    def test_a_witness_after_a_requantisation_says_that_a_runtime_may_differ(self):
        self.write("m.onnx", two_sums(100, 101))
        self.write("npu.json", {"name": "npu", "modes": [SUMS | {"accumulator": "s15"}]})
        first, second = self.report("audit", "m.onnx", "--target", "npu.json", "--witness-dir", "w", status=1)["findings"]
        self.assertNotIn("slightly different", first["message"])
        self.assertIn("slightly different", second["message"])
        type, shape, (value,) = read_npy((self.folder / first["witness"]).with_suffix(".input-0.npy"))
        self.assertEqual((type, shape), ("<f4", [1, 1]))
        self.assertGreater(value * 100, 2**14)

    def test_a_dynamic_model_is_not_run(self):
        self.write("in.json", {"inputs": []})
        for line in ["run {} --input in.json", "vectors {} -o kit"]:
            self.refuses("wai-certify " + line.format(CASES / "dynamic-matmul.onnx"), "scales are computed in floating point")

    def test_a_board_is_not_accused_of_a_difference_that_floating_point_may_explain(self):
        for name, status in [("conv-s8", 3), ("conv-integer", 1)]:
            model = CASES / f"{name}.onnx"
            self.assertNotIn("half_up", self.expect(0, f"wai-certify vectors {model} -o {name}").out)
            self.expect(0, f"wai-certify verify {model} --vectors {name} --results {name}")
            shutil.copytree(self.folder / name, self.folder / f"{name}-board", ignore=shutil.ignore_patterns("*.npy"))
            file = max((self.folder / f"{name}-board").glob("*/output-0.bin"))
            content = bytearray(file.read_bytes())
            self.assertEqual(len(content) // len(read_npy(self.folder / name / file.parent.name / "output-0.npy")[2]), 1 if status == 3 else 4)
            content[0] ^= 1
            file.write_bytes(content)
            self.expect(status, f"wai-certify verify {model} --vectors {name} --results {name}-board")

    def test_the_file_s_own_text_stays_text(self):
        m = Model()
        x = m.through(m.input("float32", [1, 1]))
        m.output(m.node("$(reboot) \x1b[2J", x, name="<img>\n::error::"))
        self.write("m.onnx", m.bytes())
        result = self.expect(3, "wai-certify m.onnx", "--leave-out '$(reboot)")
        self.assertNotIn("\x1b", result.err)
        self.assertNotIn("\n::", self.shell("wai-certify audit m.onnx --target acc32 --format github").out.replace("\n::warning", ""))
        self.assertNotIn("<img", self.shell("wai-certify explain m.onnx --format html").out)


class Files(OnnxCase):
    def test_the_digest_covers_each_file_of_external_data_in_the_order_of_their_names(self):
        model = self.write("a/m.onnx", with_external({"location": "z.bin"}, {"location": "sub/b.bin", "offset": "1", "length": "2"}, {"location": "z.bin", "offset": "0"}))
        files = [model, self.write("a/sub/b.bin", b"\1\2\3\4"), self.write("a/z.bin", b"\5\6")]
        digest = sha256("".join(sha256(file.read_bytes()) + "\n" for file in files).encode())
        self.assertEqual(json.loads(self.expect(0, "wai-certify a/m.onnx").out)["set_sha256"], digest)
        self.assertEqual([value for (value,) in self.certified_sums(model).values()], [[-1408, 1397], [-640, 635], [-1408, 1397]])
        self.refuses_and_changes_nothing("wai-certify a/m.onnx -o a/z.bin", "z.bin")
        self.refuses("wai-certify - < a/m.onnx", "z.bin", "standard input")
        self.refuses("wai-certify <(cat a/m.onnx)", "z.bin", "pipe")

    def test_external_data_is_read_only_from_a_regular_file_inside_the_folder(self):
        outside = self.write("outside.bin", b"\1\2")
        self.write("a/w.bin", b"\1\2")
        (self.folder / "a/out").symlink_to("../outside.bin")
        (self.folder / "a/up").symlink_to("..")
        (self.folder / "a/in").symlink_to("w.bin")
        os.mkfifo(self.folder / "a/pipe")
        self.make_work_tree()
        for place, words in [({"location": location}, "outside the model's folder") for location in ["../outside.bin", "../absent", str(outside), "out", "up/outside.bin", "w.bin\0"]] + [
                ({"location": "pipe"}, "pipe"), ({"location": ""}, "folder"), ({"location": "w.bin", "offset": "-1"}, "no decimal number"),
                ({"location": "w.bin", "length": "3"}, "past the end"), ({"location": "w.bin", "offset": "1"}, "has 1 bytes")]:
            with self.subTest(place):
                self.write("a/m.onnx", with_external(place))
                self.refuses("wai-certify a/m.onnx --root .", "tensor `", words)
        self.write("a/m.onnx", with_external({"location": "in"}))
        self.expect(0, "wai-certify a/m.onnx")

    def test_a_file_that_is_cut_off_anywhere_is_refused_with_the_byte(self):
        content = (CASES / "conv-s8.onnx").read_bytes()
        for length in [*range(1, 12), *range(12, len(content) - 8, 41), *range(len(content) - 6, len(content))]:
            with self.subTest(length):
                self.write("m.onnx", content[:length])
                self.assertRegex(self.refuses("wai-certify m.onnx", "m.onnx", "damaged ONNX model").err, r"byte \d+")

    def test_other_damage_is_refused_with_its_place(self):
        start = field(1, 10) + field(8, field(2, 21))
        node = field(4, "Relu") + field(2, "y")
        for content, words in [
            (start + b"\x3b", "byte 6: it is a damaged"), (start + field(7, 1), "wrong wire type"), (start, "no graph"),
            (field(1, 10) + field(7, b"") + field(8, field(1, "acme")), "default domain"), (start + field(7, field(1, b"")), "op_type"),
            (start + field(7, field(1, [node, node])), "operator 1 (Relu, ``): the name `y` is defined twice"),
            (start + field(7, field(1, node + field(5, [field(1, "a")] * 2))), "attribute twice"),
            (start + field(7, field(12, field(1, "z"))), "`z`"),
        ]:
            with self.subTest(words):
                self.write("m.onnx", content)
                self.refuses("wai-certify m.onnx", words)

    def test_a_gate_takes_a_model_only_with_its_certificate_and_sees_its_data_change(self):
        self.write("m.onnx", EXTERNAL[0])
        self.write("stored-externally.bin", EXTERNAL[1])
        self.write("broken.onnx", b"\x08")
        self.write("input_0.pb", b"\x08\x01\x08\x03")
        self.refuses("wai-certify check .", ".onnx file counts only once")
        result = self.expect(0, "wai-certify init .", "m.onnx is taken in", "broken.onnx is passed over")
        self.assertNotIn("input_0.pb", result.out)
        self.assertIn(b"/stored-externally.bin -text", self.read(".gitattributes"))
        self.expect(0, "rm wai-certify.json; mv m.cert.json other.cert.json; wai-certify check .", "1 set")
        self.expect(0, "mv other.cert.json m.cert.json; wai-certify check m.cert.json", "1 set")
        self.write("stored-externally.bin", EXTERNAL[1] + b"\0")
        self.expect(1, "wai-certify check .", "set_sha256")
        self.write("m.onnx", b"text")
        self.refuses("wai-certify check .", "damaged")

    def test_a_staged_model_needs_its_data_staged_too(self):
        self.write("m.onnx", EXTERNAL[0])
        self.write("stored-externally.bin", EXTERNAL[1])
        self.expect(0, "git init -q . && wai-certify check m.onnx --update && git add m.onnx m.cert.json")
        self.assertNotEqual(self.shell("wai-certify check . --staged").status, 0)
        self.expect(0, "git add . && wai-certify check . --staged")

    def test_tosa_and_mlir_are_told_to_give_their_source(self):
        for name, content in [("m.tosa", b"\x10\0\0\0TOSA\0\0"), ("m.tosa", b"\1\2\3"), ("m.mlir", b"// a comment\n")]:
            self.write(name, content)
            self.refuses(f"wai-certify {name}", "quantised .tflite or .onnx model")


if __name__ == "__main__":
    unittest.main()
