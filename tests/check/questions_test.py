"""The questions that an auditor asks: which models, on which inputs, with how much to spare, and why not."""

import json
import re
import struct
import unittest

from gate_case import STATUS, GateCase, layer
from harness import FIXTURES, unless_sanitized

TFLITE = FIXTURES / "tflite/example.tflite"


def cases() -> list[tuple[str, str]]:
    """Each model of the three tables of cases, with its target as a command line has it."""
    found = []
    for table in FIXTURES.glob("*-cases/cases.tsv"):
        for row in table.read_text().splitlines()[1:]:
            graph, target = row.split("\t")[:2]
            found.append((str(table.parent / graph), str(table.parent / target) if "." in target else target))
    return found


class Questions(GateCase):
    def audit(self, outcome: str, arguments: str) -> dict:
        return json.loads(self.expect(STATUS[outcome], f"wai-certify audit {arguments} --format json").out)

    def target(self, name: str, **mode: object) -> None:
        plain = {"activation": "s16", "weight": "s32", "accumulator": "s32"}
        self.write(name, {"name": "acme", "operators": "software", "modes": [plain | mode]})

    def test_which_models_run_on_which_targets(self) -> None:
        self.train("a", 24)
        self.train("b", 36)
        self.target("t.json", accumulator="s23")
        self.target("u.json", accumulator="s40")
        arguments = "a b a ./a/set.json --target acc32 --target t.json --target u.json --target acc32"
        report = self.audit("fails", f"{arguments} --witness-dir w")
        self.assertEqual([tuple(cell.values()) for cell in report["matrix"]], [
            ("a/set.json", "acc32", "holds"), ("a/set.json", "acme", "fails", "accumulator"),
            ("a/set.json", "acme (2)", "holds", "software", ["software"]), ("b/set.json", "acc32", "fails", "accumulator"),
            ("b/set.json", "acme", "fails", "accumulator"), ("b/set.json", "acme (2)", "holds", "software", ["software"])])
        self.assertIn("3 of 6 pairs", report["headline"])
        self.assertTrue(all(one["target"] for one in report["findings"]))
        self.assertEqual([one["rule"] for one in report["findings"] if one["outcome"] == "holds"], ["target"] * 3)
        for one in report["findings"]:
            if "witness" in one:
                self.expect(0, f"wai-certify run {one['file']} --input {one['witness']} --trace", one["actual"])
        for name in ("text", "markdown", "github", "sarif", "junit", "html"):
            page = self.expect(1, f"wai-certify audit {arguments} --format {name}", "b/set.json does not run exactly on acc32").out
        # Targets are the rows, since there are more of them.
        for text, anchor in zip(["holds", "fails: accumulator"], re.findall(r'<a class="cell \w+" href="#(c\d)">', page), strict=False):
            self.assertIn(f'href="#{anchor}">{text}<', page)
        self.assertRegex(page, r'id="c3"><div class="finding">\n.*\n<h2>b/set.json does not run exactly on acc32')

    def test_a_table_names_every_condition_and_witness(self) -> None:
        self.train("a", 24)
        self.train("b", 36)
        modes = [{"activation": "s16", "weight": "s32", "accumulator": f"s{bits}"} for bits in (24, 40)]
        self.write("t.json", {"name": "acme", "operators": "software", "assumptions": ["It is cold."], "modes": modes})
        for arguments, conditions in [
            ("a --target acc32", None),
            ("a/cert.json --no-model --target acc32", ["trust"]),
            ("a --target t.json", ["software", "assumptions"]),
            ("a --target t.json --headroom 1", ["wider-mode", "software", "assumptions"]),
            ("b --target acc32 --input-range 0:1", ["input-range", "no-certificate"]),
            (f"{TFLITE} --target acc32", ["ends"]),
        ]:
            with self.subTest(arguments):
                report = self.audit("holds", f"{arguments} --target acc64")
                self.assertEqual(report["matrix"][0].get("conditions"), conditions)
                self.assertEqual(report["sections"][0]["rows"][0][1], f"holds with {', '.join(conditions)}" if conditions else "holds")
                self.assertEqual("only on conditions" in report["headline"], conditions is not None)
        self.assertIn("not judged at its ends: SOFTMAX", self.audit("holds", f"{TFLITE} --target acc32")["headline"])
        self.expect(1, "wai-certify audit a b --target acc32 --witness-dir w", "saved as w/synth-node0-accumulator.json")

    def test_a_path_through_a_link_hides_no_model(self) -> None:
        self.train("a", 24)
        self.train("far/a", 36)
        self.expect(0, "ln -s far/a link")
        self.assertEqual([cell["outcome"] for cell in self.audit("fails", "a link/../a --target acc32")["matrix"]], ["holds", "fails"])

    def test_a_model_that_cannot_be_read_hides_no_other(self) -> None:
        self.train("a", 24)
        report = self.audit("error", "absent a a/cert.json --target all")
        built_in = [line.split()[0] for line in self.expect(0, "wai-certify targets").out.splitlines()]
        self.assertEqual([cell["target"] for cell in report["matrix"]], built_in * 3)
        self.assertEqual([cell["outcome"] for cell in report["matrix"] if cell["target"] == "acc32"], ["error", "holds", "undetermined"])
        self.refuses("wai-certify audit a a/set.json --target acc32 --certificate a/cert.json", "one model")

    @unless_sanitized
    def test_a_cell_has_the_outcome_of_its_own_audit_and_a_row_shows_its_cause(self) -> None:
        for model, target in cases():
            with self.subTest(model=model, target=target):
                alone = json.loads(self.shell(f"wai-certify audit {model} --target {target} --format json").out)
                table = json.loads(self.shell(f"wai-certify audit {model} --target acc64 --target {target} --format json").out)
                self.assertEqual(table["matrix"][-1]["outcome"], alone["outcome"])
                for *_, headroom, outcome in alone["sections"][alone["sections"][0]["title"] == ""]["rows"]:
                    self.assertEqual(re.fullmatch(r"-\d+", headroom) is not None, outcome in ("fails", "undetermined", "holds: no result changes"), outcome)

    def test_the_value_that_is_nearest_to_its_limit(self) -> None:
        self.write_synth("m", layer(100))
        # The input has 8 bits, the weight 8 and the sum 15.
        for outcome, mode, nearest in [
            ("holds", {}, ("activation", 8, 16, 8)),
            ("holds", {"activation": "s8"}, ("convT.acc", 15, 32, 17)),
            ("holds", {"partial": {"terms": 2, "range": "s16"}}, ("partial", 15, 16, 1)),
            ("fails", {"activation": "s6"}, ("activation", 8, 6, -2)),
            ("fails", {"activation": "z7"}, ("activation", 8, 7, -1)),
            ("fails", {"weight": "u4"}, ("weight", 7, 4, -3)),
        ]:
            self.target("t.json", **mode)
            self.assertEqual(tuple(self.audit(outcome, "m --target t.json")["graphs"][0]["nodes"][0]["nearest"].values()), nearest)

    def test_an_accumulator_without_the_bias_has_figures_of_its_own(self) -> None:
        self.write_synth("m", layer(100, bias=[2**20]))
        self.target("t.json", bias="s32", bias_after=True, requant=[{"multiplier": "s32", "shift": [0, 31], "rounding": ["half_up"]}])
        figure = self.audit("holds", "m --target t.json")["graphs"][0]["nodes"][0]["accumulator"]
        self.assertEqual([figure["proved"], figure["attained"]], [{"bits": "15", "hi": "12700", "lo": "-12800"}] * 2)

    def test_a_window_is_compared_with_the_span_of_the_values(self) -> None:
        self.write_synth("m", layer(1))
        self.target("t.json", activation="z6")
        report = self.audit("fails", "m --target t.json --input-range -20:100 --no-rewrites")
        self.assertEqual(tuple(report["graphs"][0]["nodes"][0]["nearest"].values()), ("activation", 7, 6, -1))

    def test_what_was_not_checked(self) -> None:
        self.train("m", 24)
        self.target("t.json")
        self.expect(0, "wai-certify audit m --target t.json", "leaves the range of tensors")
        pool = FIXTURES / "tflite/ops/max-pool-int8.tflite"
        self.expect(0, f"wai-certify audit {pool} --target cmsis-nn", "  MAX_POOL_2D: such an operator only moves")
        printed = self.expect(0, f"wai-certify audit {TFLITE} --target tosa-int8-double").out
        self.assertNotRegex(printed, "only moves|leaves the range of tensors")

    def test_a_long_list_of_nodes_is_cut_and_the_rest_counted(self) -> None:
        self.write_synth("m", *[layer(1)] * 30)
        self.target("t.json")
        self.expect(0, "wai-certify audit m --target t.json", "22, 23 and 6 more")

    def test_headroom_in_a_wider_mode_is_counted_against_that_mode(self) -> None:
        self.train("m", 24)
        modes = [{"activation": "s8", "weight": "s32", "accumulator": f"s{bits}"} for bits in (24, 28)]
        self.write("t.json", {"name": "acme", "operators": "software", "modes": modes})
        report = self.audit("holds", "m --target t.json --headroom 1")
        self.assertEqual(tuple(report["graphs"][0]["nodes"][0]["nearest"].values()), ("convT.acc", 24, 28, 4))

    def test_a_share_goes_with_a_figure_over_its_limit(self) -> None:
        for weight, mode, words in [
            (73, {"weight": "s7"}, "(16% over)"), (64, {"weight": [0, 56]}, "(14% over)"), (1004, {"weight": [0, 1000]}, "(0.4% over)"),
            (1001, {"weight": [0, 1000]}, "(0.1% over)"), (2**20, {"weight": "s21"}, "(less than 0.1% over)"), (7000, {"weight": "s4"}, "(1000 times the limit)"),
            (12, {"weight_abs_sum": 10}, "(20% over)"), (3, {"accumulator": "s9"}, "(50% over)"),
        ]:
            self.write_synth("m", layer(weight))
            self.target("t.json", **mode)
            self.expect(1, "wai-certify audit m --target t.json", words)

    def test_no_time_limit(self) -> None:
        self.train("m", 30)
        self.audit("holds", "m --target acc32 --time-limit inf")

    def test_headroom(self) -> None:
        self.train("m", 30)
        self.assertIn("2 bits of headroom", self.audit("holds", "m --target acc32 --headroom 2")["headline"])
        report = self.audit("fails", "m --target acc32 --headroom 3")
        self.assertEqual([one["rule"] for one in report["findings"] if one["outcome"] != "holds"], ["headroom"])
        self.assertIn("does not overflow", report["headline"])
        self.assertIn("does not overflow", report["findings"][0]["message"])
        self.train("m", 32)
        self.assertIn("no bit to spare", self.audit("holds", "m --target acc32")["headline"])
        self.train("m", 33)
        self.assertNotIn("does not overflow", json.dumps(self.audit("fails", "m --target acc32 --headroom 3")))
        self.target("t.json", accumulator=[-2**34, 2**34])
        self.audit("holds", "m --target t.json --headroom 2")
        self.audit("fails", "m --target t.json --headroom 3")
        self.audit("holds", f"{TFLITE} --target tflite-reference --headroom 13")
        self.audit("fails", f"{TFLITE} --target tflite-reference --headroom 20")
        for value in ("-1", "256", "1.5"):
            self.refuses(f"wai-certify audit m --target acc32 --headroom {value}", "--headroom")

    def test_more_headroom_than_the_accumulator_has_bits(self) -> None:
        self.write_synth("m", layer(1))
        for limit, most in (([-2**20, 2**20], 20), ("s32", 31), ("z32", 31)):
            self.target("t.json", accumulator=limit)
            line = "m --target t.json --input-range -1:0 --no-rewrites --headroom"
            self.audit("holds", f"{line} {most}")
            for headroom in (most + 1, 128, 130, 255):
                self.audit("fails", f"{line} {headroom}")

    def test_the_bits_to_spare_are_the_headroom_that_can_be_asked_for(self) -> None:
        self.write_synth("m", layer(128))
        # The sum lies in [-16384, 16256].
        for limit, spare in [([-2**14, 2**14], 0), ([-32767, 32767], 0), ([-2**15, 32512], 1), ([-2**15, 32511], 0), ([-2**20, 70000], 2), ("s18", 3)]:
            with self.subTest(limit):
                self.target("t.json", accumulator=limit)
                self.assertEqual(self.audit("holds", "m --target t.json")["graphs"][0]["nodes"][0]["nearest"]["headroom"], spare)
                self.audit("holds", f"m --target t.json --headroom {spare}")
                self.audit("fails", f"m --target t.json --headroom {spare + 1}")
        self.target("t.json", accumulator=[-2**12, 2**12])
        self.assertEqual(self.audit("fails", "m --target t.json")["graphs"][0]["nodes"][0]["nearest"]["headroom"], -2)

    def test_a_lack_of_headroom_shows_the_accumulator(self) -> None:
        self.write_synth("m", layer(128))
        self.target("t.json")
        self.assertEqual(self.audit("holds", "m --target t.json")["graphs"][0]["nodes"][0]["nearest"]["value"], "activation")
        report = self.audit("fails", "m --target t.json --headroom 18")
        self.assertEqual(tuple(report["graphs"][0]["nodes"][0]["nearest"].values()), ("convT.acc", 15, 32, 17))
        # This one saturates, though that changes no result.
        cases = FIXTURES / "target-cases"
        report = self.audit("fails", f"{cases}/saturation-hidden.whg1 --target {cases}/saturating-16.json --headroom 1")
        self.assertNotIn("does not overflow", json.dumps(report))

    def test_input_range(self) -> None:
        self.train("m", 34)
        for name in ("text", "json", "github", "sarif", "junit", "markdown", "html"):
            printed = self.expect(0, f"wai-certify audit m --target acc32 --input-range -32:31 --format {name}").out
            self.assertIn("input 0 within [-32, 31]", printed.replace("\\", ""))
            self.assertNotRegex(printed, "nodes, for every input")
        (finding, *_) = self.audit("fails", "m --target acc32 --input-range 0:5:40 --witness-dir w")["findings"]
        self.assertEqual(finding["actual"], str(40 * 2**26))
        self.assertLessEqual({int(value) for value in self.load(finding["witness"])["inputs"][0]["data"]}, set(range(5, 41)))
        figure = json.loads(self.expect(0, "wai-certify explain m --tight --input-range 0:1 --format json").out)["graphs"][0]["nodes"][0]["intermediates"]["convT.acc"]
        self.assertEqual([figure[kind]["bits"] for kind in ("attained", "proved", "certified")], ["28", "28", "34"])
        for arguments, words in [("m --input-range 1:0:1", "1 data input"), ("m --input-range 0:128", "[-128, 127]"),
                                 ("m --input-range 0:1 --input-range 0:0:2", "second"), ("m/cert.json --input-range 0:1", "weights"),
                                 (f"{TFLITE} --input-range 0:255", "[-128, 127]")]:
            self.refuses(f"wai-certify audit {arguments} --target acc32", words)

    def test_real_inputs_are_found_far_inside_the_declared_range(self) -> None:
        # Three convs of weight 2^14. Each may be given 50 bits, so the last refuses most inputs of the first.
        conv = struct.pack("<B5Ih2q", 1, 1, 1, 1, 1, 0, 2**14, 1, 0)
        self.write("g_s.whm", b"WHM1" + struct.pack("<4I", 8, 0, 0, 3) + conv * 3)
        report = self.audit("fails", "g_s.whm --capability wai.splat.int_codec --target acc32")
        self.assertIn("a sum overflows the accumulator", report["headline"])
        # An input of 2^20 still passes every check, and gives 2^34.
        self.assertGreaterEqual(int(report["graphs"][0]["nodes"][0]["intermediates"]["conv.acc"]["attained"]["bits"]), 35)

    def test_explain_shows_the_model(self) -> None:
        def tables(model: object) -> list[list[list[str]]]:
            return [one["rows"] for one in json.loads(self.expect(0, f"wai-certify explain {model} --format json").out)["sections"][:2]]

        self.write_synth("m", layer(3, out_ch=2, k=2) | {"weight": [3] * 8, "bias": [0, 0]})
        self.assertEqual(tables("m"), [
            [["0", "data", "1×any×any", "[-128, 127]"]],
            [["0", "conv_transpose", "2×any×any", "[-1536, 1524]", "8"], ["1", "clamp", "2×any×any", "[0, 255]", "-"]]])
        inputs, nodes = tables(TFLITE)
        self.assertEqual(inputs, [["0", "data", "[1, 8, 8, 1]", "[-128, 127]"]])
        self.assertEqual([row[-1] for row in nodes if row[-1] != "-"], ["36", "36", "48"])

    def test_an_input_in_the_other_order(self) -> None:
        self.write("last.json", {"inputs": [{"shape": [2, 2, 4], "data": [0] * 16}]})
        self.expect(1, f"wai-certify run {FIXTURES}/example --input last.json", "channels-last")
        self.write("first.json", {"inputs": [{"shape": [1, 1, 8, 8], "data": [0] * 64}]})
        self.expect(1, f"wai-certify run {TFLITE} --input first.json", "looks channels-first")
        self.write("batch.json", {"inputs": [{"shape": [1, 2, 2, 4], "data": [0] * 16}]})
        self.refuses(f"wai-certify run {FIXTURES}/example --input batch.json", "channels-last")
        self.write("x.pt", b"PK\x03\x04 x/data.pkl")
        self.refuses(f"wai-certify run {FIXTURES}/example --input x.pt", "PyTorch", "numpy.save")

    def test_a_summary_starts_with_the_verdict(self) -> None:
        for bits, words in [(32, "meets acc32"), (33, "meets acc64 but not acc32")]:
            self.train("m", bits)
            self.assertTrue(self.expect(0, "wai-certify m").err.splitlines()[0].endswith(words))


if __name__ == "__main__":
    unittest.main()
