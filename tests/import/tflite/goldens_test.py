"""Each model is imported, cut or refused as its goldens.jsonl says, value for value."""

import json
import math
import struct
import unittest

from harness import sha256
from foreign_case import ForeignCase, interval, numbers
from tflite_case import DATA, OWN, RANGES, channels_first


def split_mix(state):
    while True:
        state = (state + 0x9E3779B97F4A7C15) % 2**64
        z = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        yield z ^ z >> 31


def inputs_named(name, inputs):
    stream = split_mix(int(name.split()[1])) if name.startswith("seed") else None
    tensors = []
    for j, tensor in enumerate(inputs):
        lo, hi = RANGES[tensor["type"]]
        n = hi - lo + 1
        element = {"min": lambda i: 0, "max": lambda i: n - 1, "ramp": lambda i: i // n**j}.get(name, lambda i: next(stream))
        tensors.append({"shape": tensor["shape"], "data": [lo + element(i) % n for i in range(math.prod(tensor["shape"]))]})
    return tensors


class Goldens(ForeignCase):
    def assert_values(self, outputs, expected):
        self.assertEqual(len(outputs), len(expected))
        for output, golden in zip(outputs, expected):
            data = numbers(output)["data"]
            if "data" in golden:
                self.assertEqual(data, golden["data"])
            else:
                self.assertEqual(data[:8], golden["first"])
                self.assertEqual(sha256(",".join(map(str, data)).encode()), golden["sha256"])

    def check_sums(self, model, golden, certificate):
        nodes = self.report("explain", model)["graphs"][0]["nodes"]
        certified = [interval(figure) for node in certificate["graphs"][0]["nodes"]
                     for key, figure in node["intermediates"].items() if key.endswith(".acc")]
        for one in golden["sums"]:
            origin = {key: one[key] for key in ("operator", "type", "name")}
            (own,) = [interval(figure["certified"]) for node in nodes if node["origin"] == origin
                      for key, figure in node["intermediates"].items() if key.endswith(".acc")]
            self.assertIn(own, certified)
            if one["exact"]:
                self.assertEqual(own, one["full"])
            least, most = one.get("reached", own)
            self.assertTrue(one["full"][0] <= own[0] <= least and most <= own[1] <= one["full"][1], (own, one))

    def check_runs(self, model, golden, graph):
        decodes = [inputs_named(run["input"], golden["inputs"]) for run in golden["runs"]]
        lines = self.run_model(model, decodes)
        for line, run in zip(lines, golden["runs"], strict=True):
            self.assertEqual([(one["name"], one["shape"]) for one in line["outputs"]],
                             [(one["name"], one["shape"]) for one in golden["outputs"]])
            self.assert_values(line["outputs"], run["outputs"])
        if golden["plain"]:
            standard = self.run_model(graph, [list(map(channels_first, inputs)) for inputs in decodes])
            self.assertEqual([list(map(numbers, line["outputs"])) for line in standard],
                             [[channels_first(numbers(one)) for one in line["outputs"]] for line in lines])
        if "drop_softmax" in golden:
            content = bytearray(model.read_bytes())
            for offset, value in golden["drop_softmax"]:
                struct.pack_into("<I", content, offset, value)
            for line, run in zip(self.run_model(self.write("logits.tflite", bytes(content)), decodes), golden["runs"]):
                self.assert_values(line["outputs"], run["before_softmax"])

    def check(self, model, golden):
        result = self.run_program(model)
        if golden["expect"] == "refused":
            self.assertEqual((result.status, result.out), (2, ""))
            for word in [model.name, *golden.get("says", [])]:
                self.assertIn(word.lower(), result.err.lower())
            return
        is_cut = result.status == 3
        self.assertIn("cut" if is_cut else "imported", golden["expect"], result.err)
        flags = [word for type in golden.get("cut", []) for word in ("--leave-out", type)]
        if is_cut:
            findings = self.report("audit", model, "--target", "acc64", status=3)["findings"]
            self.assertEqual({one["origin"]["type"] for one in findings if one["rule"] == "not-imported"}, set(golden["cut"]))
        for type in golden["left_out"] + (golden["cut"] if is_cut else []):
            self.assertIn(type, result.err)

        certificate, graph = self.emitted_graph(model, *flags)
        self.assertEqual(certificate, json.loads(result.out))
        self.assertEqual([certificate[key] for key in ("lowering", "capability", "set_sha256")],
                         ["tflite/1", "", sha256(model.read_bytes())])
        self.assertEqual(certificate["verdict"]["acc32"], golden["acc32"])
        name = "partial" if is_cut else "main"
        self.assertEqual(certificate["graphs"], [json.loads(self.run_program(graph).out)["graphs"][0] | {"name": name}])
        if is_cut and golden["expect"] != "cut":
            return
        self.check_sums(model, golden, certificate)
        if not is_cut:
            self.check_runs(model, golden, graph)

    def test_every_model(self):
        checked = 0
        for file in sorted(DATA.rglob("goldens.jsonl")):
            for golden in map(json.loads, file.read_text().splitlines()):
                with self.subTest(golden["model"]):
                    self.check(file.parent / golden["model"], golden)
                    checked += 1
        self.assertGreater(checked, 200)

    def test_the_certificates_that_users_commit_keep_their_bytes(self):
        self.assert_pinned_certificates(OWN / "certificates.tsv", DATA, at_least=101)


if __name__ == "__main__":
    unittest.main()
