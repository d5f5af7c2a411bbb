"""wai-certify diff."""

import json
import unittest

from gate_case import STATUS, GateCase, layer
from harness import FIXTURES, graph_set, relu_chain


class Diff(GateCase):
    def diff(self, outcome: str, arguments: str = "old new") -> dict:
        return json.loads(self.expect(STATUS[outcome], f"wai-certify diff {arguments} --format json").out)

    def changes(self, arguments: str = "old new") -> list[tuple]:
        return [(one["rule"], one.get("node")) for one in self.diff("holds", arguments)["findings"][1:]]

    def test_a_lost_profile_in_every_format_and_from_either_kind_of_file(self) -> None:
        self.train("old", 29)
        self.train("new", 33)
        headline = "lost acc32: node 0 (conv_transpose) grew from 29 to 33 bits"
        for operands in ("old new", "old/cert.json new", "old new/cert.json", "- new/cert.json < old/cert.json"):
            report = self.diff("fails", operands)
            self.assertEqual(report["headline"], headline)
            self.assertEqual([(one["rule"], one["outcome"], one["expected"], one["actual"]) for one in report["findings"]],
                             [("profile-lost", "fails", "29", "33"), ("wider", "holds", "29", "33")])
        self.assertEqual(report["sections"][0]["rows"], [["0", "conv_transpose", "convT.acc", "29", "33", "32", "-1", "wider"]])
        for name in ("text", "github", "sarif", "junit", "markdown", "html"):
            page = self.expect(1, f"wai-certify diff old new --format {name}", "lost acc32", "grew from 29 to 33 bits").out
        for bar in ('class="before" style="--b:29"', 'class="certified" style="--b:33"', 'class="limit" style="--b:32"'):
            self.assertIn(bar, page)
        self.assertEqual(self.diff("holds", "new old")["headline"], "gained acc32: 1 node narrower")
        self.assertEqual(self.diff("holds", "old old")["headline"], "still meets acc32: nothing changed")
        self.write_synth("new", layer(2**30), layer(2**30))
        self.assertIn("lost acc32 and acc64: ", self.diff("fails")["headline"])
        self.write_synth("old", layer(2), layer(2))
        self.assertEqual(self.diff("fails")["headline"], "lost acc32 and acc64: node 1 (conv_transpose) grew from 10 to 68 bits")

    def test_lone_graphs_are_compared_whatever_their_roles(self) -> None:
        self.train("old", 20)
        self.expect(0, "wai-certify old --emit-graphs out && cp out/*/synth.whg1 new.whg1")
        self.assertEqual(self.changes("old new.whg1"), [])

    def test_several_graphs_are_paired_by_role(self) -> None:
        for folder, nodes in (("old", {"a": 1, "b": 2}), ("new", {"b": 3, "c": 1})):
            self.write(f"{folder}/set.json", graph_set({f"{role}.whg1": f"{role}.whg1" for role in nodes}))
            for role, count in nodes.items():
                self.write(f"{folder}/{role}.whg1", relu_chain(count))
        self.assertCountEqual([(one["rule"], one["graph"], "node" in one) for one in self.diff("holds")["findings"][1:]],
                              [("removed", "a", False), ("added", "b", True), ("added", "c", False)])

    def test_an_inserted_node_shifts_no_other(self) -> None:
        # Each layer gives back what it was given, so only its own sum tells it from the others.
        layers = [layer(2**n, shift=n) for n in (3, 5, 7, 9)]
        self.write_synth("old", *layers)
        for position in range(5):
            self.write_synth("new", *layers[:position], layer(2**11, shift=11), *layers[position:])
            self.assertEqual(self.changes(), [("added", position)])
            self.assertEqual(self.changes("new old"), [("removed", position)])

    def test_long_graphs(self) -> None:
        self.write("old.whg1", relu_chain(7000))
        self.write("new.whg1", relu_chain(7003))
        self.assertEqual([rule for rule, _ in self.changes("old.whg1 new.whg1")], ["added"] * 3)

    def test_foreign_models(self) -> None:
        self.write("a.tflite", (FIXTURES / "tflite/example.tflite").read_bytes())
        self.write("cut.tflite", (FIXTURES / "tflite/ops/cut-custom-int8.tflite").read_bytes())
        self.expect(0, "wai-certify a.tflite -o a.cert.json")
        for operands in ("a.tflite a.tflite", "a.cert.json a.tflite", "a.tflite a.cert.json"):
            self.assertEqual(self.changes(operands), [])
        cut = self.diff("undetermined", "a.tflite cut.tflite")["findings"][1]["origin"]["type"]
        self.expect(3, "wai-certify cut.tflite -o cut.cert.json")
        self.diff("undetermined", f"cut.cert.json {FIXTURES}/tflite/ops/cut-l2-normalization-int8.tflite")
        self.diff("holds", "cut.cert.json cut.cert.json")
        for operands in (f"a.tflite cut.tflite --leave-out {cut}", "cut.tflite cut.tflite", "cut.cert.json cut.tflite"):
            self.assertIn(f"{cut} left out", self.diff("holds", operands)["headline"])

    def test_targets(self) -> None:
        mode = {"activation": "s8", "weight": "s32", "accumulator": "s24"}
        self.write("t.json", {"name": "t", "operators": "software", "modes": [mode]})
        self.train("old", 24)
        self.train("new", 25)
        report = self.diff("fails", "old new --target acc32 --target t.json")
        self.assertTrue(report["headline"].startswith("lost the target t: "))
        self.assertEqual([(one["rule"], one["target"]) for one in report["findings"] if one["outcome"] != "holds"], [("target-lost", "t")])
        self.diff("undetermined", "old new/cert.json --target t.json")
        self.assertIn("neither version", self.diff("holds", "new new --target t.json")["headline"])
        self.diff("undetermined", "new/cert.json new --target t.json")

    def test_samples(self) -> None:
        self.write_synth("old", layer(2))
        self.write_synth("new", layer(3))
        self.write("s.json", {"inputs": [{"shape": [1, 1, 4], "data": [-5, 0, 7, 100]}]})
        # Both clamp to [0, 255]: 0, 0, 14, 200 against 0, 0, 21, 255.
        self.assertEqual(self.diff("holds", "old new --samples s.json --samples s.json")["samples"],
                         {"values": 8, "differing": 4, "largest": "55"})
        self.write_synth("new", layer(2, stride=2))
        self.assertEqual(self.diff("holds", "old new --samples s.json")["samples"]["differing"], 4)
        self.write_synth("new", layer(2**30), layer(2**30))
        self.assertNotIn("samples", self.diff("fails", "old new --samples s.json"))
        self.write("s.json", {"inputs": []})
        self.refuses("wai-certify diff old old --samples s.json", "s.json")

    def test_mistakes(self) -> None:
        self.train("old", 20)
        self.refuses("wai-certify diff old", "OLD NEW")
        self.refuses("wai-certify diff old old old", "OLD NEW")
        self.refuses("wai-certify diff - - < old/cert.json", "only one file can be standard input")
        self.refuses("wai-certify diff old old/cert.json --samples old/set.json", "needs the weights")
        self.refuses_and_changes_nothing("wai-certify diff old/cert.json old -o old/cert.json")
        self.replace("old/cert.json", '"bits":"20"', '"bits":"19"')
        self.refuses("wai-certify diff old old/cert.json", "contradicts itself")


if __name__ == "__main__":
    unittest.main()
