"""Verdicts that are easy to get wrong: none holds or fails without its evidence."""

import csv
import json
import struct
import unittest
from typing import Any

from gate_case import STATUS, GateCase
from harness import FIXTURES, canonical, graph_set, relu_chain, set_digest


class VerdictCase(GateCase):
    def audit(self, outcome: str, arguments: str) -> list[dict[str, Any]]:
        """The findings that do not hold."""
        report = json.loads(self.expect(STATUS[outcome], f"wai-certify audit {arguments} --format json").out)
        self.assertEqual(report["outcome"], outcome)
        return [one for one in report["findings"] if one["outcome"] != "holds"]


class SaturatePast32Bits(VerdictCase):
    """The standard's verdict looks at a result before its policy, which here makes it 2^31."""

    def setUp(self) -> None:
        super().setUp()
        self.write("g.whg1", (FIXTURES / "audit-cases/saturate-past-32-bits.whg1").read_bytes())
        self.certificate = (FIXTURES / "release/graphs/saturate-past-32-bits.cert.json").read_text()
        self.write("g.cert.json", self.certificate)

    def fails(self, words: str) -> str:
        return self.expect(1, f"wai-certify {words}", "saturate", "certificate still").out

    def test_certify(self) -> None:
        self.assertTrue(json.loads(self.certificate)["verdict"]["acc32"])
        self.assertEqual(self.fails("g.whg1 --require acc32"), self.certificate)
        for options in ("", "--require acc64"):
            self.assertEqual(self.expect(0, f"wai-certify g.whg1 {options}").out, self.certificate)

    def test_check(self) -> None:
        self.report("holds", ".")
        self.fails("check . --require acc32")
        self.assertEqual([one["rule"] for one in self.faults("fails", ". --require acc32")], ["profile"])

    def test_an_audit_names_the_tensor(self) -> None:
        self.expect(1, "wai-certify audit g.whg1 --target acc32", "output tensor 1, after its saturate policy")

    def test_the_certificate_alone(self) -> None:
        (self.folder / "g.whg1").unlink()
        self.report("holds", "g.cert.json --no-model")
        self.fails("check g.cert.json --no-model --require acc32")

    def test_the_requirement_of_a_set(self) -> None:
        self.move("g.cert.json", "cert.json")
        self.write("set.json", graph_set({"graph.whg1": "g.whg1"}, capability="", require="acc32"))
        self.assertEqual(self.fails("set.json"), self.certificate)
        self.fails("check .")

    def test_either_end_of_the_range(self) -> None:
        start, end = relu_chain()[:92], relu_chain()[116:]
        for lo, hi, status in [(2**31 - 1, 2**31 - 1, 0), (2**31, 2**31, 1), (-2**31, -2**31, 0),
                               (-2**31 - 1, -2**31 - 1, 1), (-2**40, 2**40, 0)]:
            with self.subTest(lo=lo, hi=hi):
                self.write("h.whg1", start + struct.pack("<IbB2x2q", 1, -128, 1, lo, hi) + end)
                self.expect(status, "wai-certify h.whg1 --require acc32")


class ClaimsInAnAudit(VerdictCase):
    GRAPHS = {"a.whg1": relu_chain(1), "b.whg1": relu_chain(2)}

    def claim(self, separator: str = " ") -> list[str]:
        """Writes a set with true claims and its certificate, and gives the paths of its role graphs."""
        digest = set_digest(self.GRAPHS, separator)
        for name, graph in self.GRAPHS.items():
            self.write(name, graph)
            self.write(f"{digest}/{name}", graph)
        roles = [f"{digest}/{name}" for name in self.GRAPHS]
        self.write("set.json", graph_set({name: name for name in self.GRAPHS}, set_sha256=digest, roles=roles))
        self.expect(0, "wai-certify . -o cert.json")
        return roles

    def fails_by(self, rule: str) -> None:
        for options in ("", "--certificate cert.json"):
            faults = self.audit("fails", f"set.json --target acc32 {options}")
            self.assertEqual([(one["rule"], one["outcome"]) for one in faults], [(rule, "fails")])

    def test_true_claims_in_either_listing(self) -> None:
        for separator in (" ", "  "):
            self.claim(separator)
            self.audit("holds", "set.json --target acc32")
            self.audit("holds", "set.json --target acc32 --certificate cert.json")

    def test_a_false_digest(self) -> None:
        self.claim()
        self.write("set.json", graph_set({name: name for name in self.GRAPHS}, set_sha256="0" * 64))
        self.fails_by("set-digest")
        self.expect(1, "wai-certify audit . --target acc32", "set_sha256")

    def test_a_stale_role_graph(self) -> None:
        self.write(self.claim()[1], relu_chain(3))
        self.fails_by("role-graph")

    def test_a_missing_role_graph(self) -> None:
        (self.folder / self.claim()[0]).unlink()
        self.fails_by("role-graph")

    def test_too_few_role_graphs(self) -> None:
        self.change("set.json", roles=self.claim()[:1])
        self.fails_by("role-graph")


class Table(VerdictCase):
    def setUp(self) -> None:
        super().setUp()
        self.copy(FIXTURES / "verdicts")
        self.rows = list(csv.DictReader(self.read("cases.tsv").decode().splitlines(), delimiter="\t"))
        self.assertEqual({row["graph"] for row in self.rows}, {file.name for file in self.folder.glob("*.whg1")})

    def test_each_model(self) -> None:
        for row in self.rows:
            with self.subTest(row["graph"]):
                arguments = f"{row['graph']} --target {row['target']}"
                true, _, open_ended = row["outcome"].partition(" or ")
                if not open_ended:
                    self.audit(true, arguments)
                    continue
                # The truth takes a tighter proof than an audit must try, or a larger run than it
                # must make. So it may be undetermined, and only the opposite verdict is wrong.
                result = self.shell(f"wai-certify audit {arguments} --time-limit 1 --format json")
                outcome = json.loads(result.out)["outcome"]
                self.assertNotIn(outcome, {"holds", "fails", "error"} - {true})
                self.assertEqual(result.status, STATUS[outcome])

    def test_each_certificate_alone(self) -> None:
        for row in self.rows:
            with self.subTest(row["graph"]):
                self.expect(0, f"wai-certify {row['graph']} -o alone.json")
                self.audit(row["certificate"], f"alone.json --no-model --target {row['target']}")


def graph_of(side: int, bound: int, nodes: list[tuple[int, list[int], int, bytes]]) -> bytes:
    """One input channel in ±bound. A node is its code, inputs, output channels and parameters."""
    return b"".join([
        struct.pack("<4sBB2xIIHHH2xI4x", b"WHG1", 1, 1, len(nodes) + 1, len(nodes), 1, 1, 0, 2**26),
        struct.pack("<3I20xI", 0, side, side, len(nodes)),
        struct.pack("<IbB2x2q", 1, -128, 2, -bound, bound),
        *(struct.pack("<IbB2x2q", channels, -128, 0, 0, 0) for _, _, channels, _ in nodes),
        *(struct.pack(f"<3Bx{len(inputs) + 2}I", code, len(inputs), 1, *inputs, output, len(block)) + block
          for output, (code, inputs, _, block) in enumerate(nodes, 1)),
    ])


CONV, CONCAT, MUL, CROP = 0x01, 0x06, 0x10, 0x14
NO_REQUANT = struct.pack("<6B2xB", 0, 0, 0, 1, 0, 0, 0)


def pointwise(channels: int, requant: bytes, weights: list[int]) -> bytes:
    return struct.pack("<8IB3x", channels, 1, 1, 1, 1, 0, 0, 1, 1) + requant + struct.pack(f"{len(weights)}b", *weights)


class WithoutARun(VerdictCase):
    def test_a_refutation_by_a_constant_ends_with_its_reason(self) -> None:
        """Channel 0 is x - x, so its multiplier of 1001 does not matter. Channel 1 is x * x, which
        lies in 0..121, though its interval is ±121."""
        multipliers = struct.pack("<6B2x2iB", 1, 0, 2, 1, 4, 0, 1001, 1, 0)
        self.write("g.whg1", graph_of(8192, 11, [
            (CROP, [0], 1, struct.pack("<8I", 0, 0, 0, 0, 0, 8192, 0, 8192)),
            (CROP, [1], 1, struct.pack("<8I", 0, 0, 0, 0, 0, 1, 0, 1)),
            (MUL, [2, 2], 1, NO_REQUANT),
            (CONCAT, [2, 2, 3], 3, b""),
            (CONV, [4], 2, pointwise(2, multipliers, [1, -1, 0, 0, 0, 1])),
        ]))
        for least, outcome in [(-130, "holds"), (-30, "undetermined")]:
            unit = {"multiplier": "u8", "shift": [0, 31], "rounding": ["half_up"], "input": [least, 127]}
            mode = {"activation": "s8", "weight": "s8", "accumulator": "s32", "bias": "s32", "requant": [unit]}
            self.write("t.json", json.dumps({"modes": [mode], "operators": "software"}))
            self.audit(outcome, "g.whg1 --target t.json")

    def test_the_intervals_of_a_saturated_node_prove_nothing(self) -> None:
        """Nothing relates them, so a forged sum need not even hold 0."""
        squares = [(MUL, [i, i], 1, NO_REQUANT) for i in range(3)]
        self.write("model/graph", graph_of(1, 2**62, [*squares, (CONV, [3], 1, pointwise(1, NO_REQUANT, [3]))]))
        certificate = json.loads(self.expect(1, "wai-certify model/graph").out)
        conv = certificate["graphs"][0]["nodes"][3]
        conv["intermediates"]["conv.term"] = {"lo": "0", "hi": "1", "bits": "2"}
        conv["intermediates"]["conv.acc"]["lo"] = conv["intermediates"]["conv.acc"]["hi"]
        conv["k_c"] = str(2**31 - 1)
        self.write("forged.json", canonical(certificate))
        for few in ("z16", "s16"):
            mode = {"activation": "u8", "weight": "s8", "accumulator": "s32", "requant": "software",
                    "partial": {"terms": 2, "range": few}}
            self.write("t.json", json.dumps({"modes": [mode], "operators": "software"}))
            self.audit("undetermined", "forged.json --no-model --target t.json")


class LimitsOfOneMode(VerdictCase):
    """One conv with the weight 100, on an input of ±3."""

    def setUp(self) -> None:
        super().setUp()
        self.write("model/graph", graph_of(1, 3, [(CONV, [0], 1, pointwise(1, NO_REQUANT, [100]))]))
        self.expect(0, "wai-certify model/graph -o alone.json")

    def target(self, **members: Any) -> None:
        mode = {"activation": "s8", "weight": "s8", "accumulator": "s32", "requant": "software", **members}
        self.write("t.json", {"modes": [mode], "operators": "software"})

    def test_the_weights_width_in_a_certificate(self) -> None:
        """Its 8 bits could be 64..127, which u7 and u8 hold, but s7 holds no value that needs 8."""
        for weight, model, alone in [("s8", "holds", "holds"), ("u8", "holds", "undetermined"),
                                     ("s7", "fails", "fails")]:
            self.target(weight=weight)
            self.audit(model, "model/graph --target t.json")
            self.audit(alone, "alone.json --no-model --target t.json")

    def test_a_window_on_a_few_products(self) -> None:
        """The products span -300..300, which is 601 values."""
        for window, outcome in [("z10", "holds"), ("z9", "fails")]:
            self.target(partial={"terms": 2, "range": window})
            self.audit(outcome, "model/graph --target t.json")


def clamps_then_add(clamps: int, distinct: int = 5000) -> bytes:
    """So many of the clamps have an interval of their own, and the last node adds the input to itself."""
    nodes = clamps + 1
    return b"".join([
        relu_chain(nodes)[:68],
        struct.pack("<IbB2x2q", 1, -128, 2, -10_000, 10_000),
        struct.pack("<IbB2x2q", 1, -128, 0, 0, 0) * nodes,
        *(struct.pack("<4B3I2q", 0x0B, 1, 1, 0, node, node + 1, 16, 0, 5000 - min(node, distinct - 1)) for node in range(clamps)),
        struct.pack("<4B4I", 0x05, 2, 1, 0, 0, 0, nodes, 0),
    ])


class SearchForInputs(VerdictCase):
    """A certificate does not say what a node reads, so an add is tried on pairs of earlier tensors."""

    def forge(self, clamps: int) -> None:
        """Narrows the add's [-20000, 20000] to what no two tensors give."""
        self.write("model/graph", clamps_then_add(clamps))
        self.expect(0, "wai-certify model/graph -o true.json")
        certificate = self.load("true.json")
        certificate["graphs"][0]["nodes"][clamps] = json.loads(
            canonical(certificate["graphs"][0]["nodes"][clamps]).replace("20000", "19999"))
        self.write("forged.json", canonical(certificate))

    def places(self, findings: list[dict[str, Any]]) -> list[tuple[str, int]]:
        return [(one["outcome"], one["node"]) for one in findings if one["rule"] == "certificate-consistency"]

    def test_a_search_that_ends_decides(self) -> None:
        self.forge(20)
        self.report("holds", "true.json --no-model")
        self.assertEqual(self.places(self.faults("fails", "forged.json --no-model")), [("fails", 20)])

    def test_a_search_that_runs_out_is_undetermined(self) -> None:
        self.forge(600)
        expected = [("undetermined", 600)]
        self.assertEqual(self.places(self.faults("undetermined", "forged.json --no-model")), expected)
        self.assertEqual(self.places(self.audit("undetermined", "forged.json --no-model --target acc32")), expected)

    def test_the_budget_is_100000_tries_and_4_for_each_node(self) -> None:
        # The add's inputs are the last of 320 * 320 = 102,400 pairs.
        for nodes, outcome in [(600, "holds"), (599, "undetermined")]:
            self.write("model/graph", clamps_then_add(nodes - 1, distinct=319))
            self.expect(0, "wai-certify model/graph -o true.json")
            self.report(outcome, "true.json --no-model")

    def test_the_model_needs_no_search(self) -> None:
        self.forge(600)
        self.report("holds", "true.json --set model/graph")
        self.report("fails", "forged.json --set model/graph")


if __name__ == "__main__":
    unittest.main()
