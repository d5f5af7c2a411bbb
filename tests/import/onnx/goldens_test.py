"""Each model gives the outputs, intervals and cuts of its goldens.json, and each refused file its message."""

import csv
import json
import math
import unittest

from foreign_case import numbers
from harness import sha256
from onnx_case import DATA, OWN, OnnxCase, leaving_out


def inputs_from(state, inputs):
    tensors = []
    for tensor in inputs:
        data = []
        for _ in range(math.prod(tensor["shape"])):
            state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
            data.append(tensor["lo"] + (state >> 32) % (tensor["hi"] - tensor["lo"] + 1))
        tensors.append({"shape": tensor["shape"], "data": data})
    return tensors


class Goldens(OnnxCase):
    def check_outputs(self, model, inputs, expected):
        (line,) = self.run_model(model, [inputs])
        self.assertEqual([(one["name"], one["shape"]) for one in line["outputs"]],
                         [(one["name"], one["shape"]) for one in expected])
        for output, golden in zip(line["outputs"], expected):
            data = numbers(output)["data"]
            if "data" in golden:
                self.assertEqual(data, golden["data"])
            else:
                self.assertEqual(data[:16], golden["first"])
                self.assertEqual(sha256(",".join(map(str, data)).encode()), golden["sha256"])

    def check(self, model, golden):
        self.assertEqual(self.run_program(model).status, 3 if golden["cut"] else 0)
        if golden["cut"]:
            self.assertEqual(self.cuts_of(model), golden["cut"])
        certificate, graph = self.emitted_graph(model, *leaving_out(golden["cut"]))
        self.assertEqual((certificate["lowering"], certificate["capability"]), ("onnx/1", ""))
        name = "partial" if golden["cut"] else "main"
        self.assertEqual(certificate["graphs"], [json.loads(self.run_program(graph).out)["graphs"][0] | {"name": name}])

        sums = self.certified_sums(model)
        for one in golden["sums"]:
            least, most = zip(*sums[one["operator"], one["key"]])
            self.assertEqual([min(least), max(most)], [one["lo"], one["hi"]], one)
        for run in golden["runs"]:
            self.check_outputs(model, inputs_from(run["start"], golden["inputs"]), run["outputs"])
        if overflow := golden.get("overflow"):
            self.check_outputs(model, overflow["inputs"], overflow["outputs"])

    def test_every_model(self):
        checked = 0
        for file in sorted(DATA.rglob("goldens.json")):
            for name, golden in json.loads(file.read_text()).items():
                with self.subTest(name):
                    self.check(file.parent / name, golden)
                    checked += 1
        self.assertGreaterEqual(checked, 71)

    def test_every_command_refuses_each_refused_file(self):
        rows = list(csv.DictReader((OWN / "refused/refused.tsv").read_text().splitlines(), delimiter="\t"))
        self.assertEqual(len(rows), 11)
        self.write("input.json", {"inputs": []})
        for row in rows:
            for before, after in [([], []), (["explain"], []), (["audit"], ["--target", "acc32"]), (["run"], ["--input", "input.json"])]:
                with self.subTest(row["model"], command=before):
                    result = self.run_program(*before, OWN / "refused" / row["model"], *after)
                    self.assertEqual((result.status, result.out), (2, ""))
                    self.assertIn(row["model"], result.err)
                    self.assertIn(row["says"], result.err)

    def test_the_certificates_that_users_commit_keep_their_bytes(self):
        self.assert_pinned_certificates(OWN / "certificates.tsv", DATA, at_least=71)


if __name__ == "__main__":
    unittest.main()
