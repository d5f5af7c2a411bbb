"""Each row of verdicts.tsv has its outcome, and each witness replays."""

import csv
import json
import unittest

from foreign_case import STATUS, interval, read_npy
from onnx_case import CASES, DATA, OnnxCase, leaving_out


class Verdicts(OnnxCase):
    def test_every_row(self):
        rows = list(csv.DictReader((DATA / "verdicts.tsv").read_text().splitlines(), delimiter="\t"))
        self.assertGreater(len(rows), 200)
        for model in sorted({row["model"] for row in rows}):
            own = [row for row in rows if row["model"] == model]
            file = DATA / model
            cuts = json.loads(file.with_name("goldens.json").read_text())[file.name]["cut"]
            targets = [word for row in own for word in ("--target", row["target"])]
            result = self.run_program("audit", file, *targets, *leaving_out(cuts), "--format", "json")
            outcomes = {one["target"]: one["outcome"] for one in json.loads(result.out)["findings"] if one["rule"] == "target"}
            for row in own:
                with self.subTest(model, target=row["target"]):
                    # goldens_test.py shows that each is undetermined until its cuts are left out.
                    allowed = ["holds"] if row["outcome"] == "undetermined" else row["outcome"].split(" or ")
                    self.assertIn(outcomes[row["target"]], allowed)

    def test_a_sum_past_32_bits_fails_with_a_witness(self):
        goldens = json.loads((CASES / "goldens.json").read_text())
        for name in ["overflow-bias-qdq.onnx", "overflow-bias-qoperator.onnx", "matmul-u16-259-terms.onnx"]:
            for target in ["acc32"] if "u16" in name else ["acc32", "x86-vnni"]:
                with self.subTest(name, target=target):
                    report = self.report("audit", CASES / name, "--target", target, "--witness-dir", "w", status=STATUS["fails"])
                    finding = report["findings"][0]
                    self.assertEqual(finding["origin"]["operator"], goldens[name]["overflow"]["operator"])
                    file = self.folder / finding["witness"]
                    witness = json.loads(file.read_text())
                    (line,) = self.run_model(CASES / name, [witness["inputs"]], "--trace")
                    least, most = interval(line["nodes"][witness["node"]]["intermediates"][witness["key"]])
                    self.assertTrue(least < -2**31 or most >= 2**31)
                    self.assertEqual(read_npy(file.with_suffix(".input-0.npy"))[1], goldens[name]["inputs"][0]["shape"])


if __name__ == "__main__":
    unittest.main()
