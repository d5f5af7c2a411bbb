"""Each row of verdicts.tsv has its outcome, and each witness replays."""

import csv
import json
import unittest

from foreign_case import ForeignCase, STATUS, numbers, read_npy
from tflite_case import DATA


class Verdicts(ForeignCase):
    def check_witness(self, model, finding, key):
        file = self.folder / finding["witness"]
        witness = json.loads(file.read_text())
        self.assertEqual((witness["key"], witness["origin"]), (key, finding["origin"]))
        (line,) = self.run_model(model, [witness["inputs"]], "--trace")
        node = line["nodes"][witness["node"]]
        self.assertEqual(node["origin"], witness["origin"])
        reached = node["intermediates"][key]
        self.assertTrue(int(reached["lo"]) <= int(witness["value"]) <= int(reached["hi"]))
        self.assertEqual(finding["actual"], witness["value"])
        bits = int(finding["expected"].removeprefix("s"))
        self.assertEqual(bits, {"overflow-in-the-left-shift-int8": 30, "left-shift-overflows": 17}.get(model.stem, 32))
        self.assertNotIn(int(witness["value"]), range(-2 ** (bits - 1), 2 ** (bits - 1)))

        type, shape, data = read_npy(file.with_suffix(".input-0.npy"))
        self.assertEqual(type, "<i2" if "int16" in model.name else "|i1")
        self.assertEqual({"shape": shape, "data": data}, numbers(witness["inputs"][0]))

    def test_every_row(self):
        rows = list(csv.DictReader((DATA / "verdicts.tsv").read_text().splitlines(), delimiter="\t"))
        self.assertGreater(len(rows), 20)
        for row in rows:
            command, *flags = row["command"].split()
            model = DATA / row["model"]
            with self.subTest(f"{row['model']}: {row['command']}"):
                if row["witness"] == "-":
                    self.assertEqual(self.run_program(command, model, *flags).status, STATUS[row["outcome"]])
                    continue
                report = self.report(command, model, *flags, "--witness-dir", "w", status=STATUS[row["outcome"]])
                self.assertEqual(report["findings"][0]["key"], row["witness"])
                self.check_witness(model, report["findings"][0], row["witness"])


if __name__ == "__main__":
    unittest.main()
