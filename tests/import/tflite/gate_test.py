"""When a .tflite file is a model of `check`, and when it is not."""

import unittest

from harness import relu_chain
from foreign_case import ForeignCase
from tflite_case import EXAMPLE, OWN

OTHER = (OWN / "ops/conv-same-int8.tflite").read_bytes()
DAMAGED = [b"", b"version https://git-lfs.github.com/spec/v1\n", EXAMPLE.read_bytes()[:900], b"\1" * 99]


class Gate(ForeignCase):
    def setUp(self):
        super().setUp()
        self.write("m/net.tflite", EXAMPLE.read_bytes())

    def test_a_search_passes_over_it(self):
        self.refuses("wai-certify check m", "no model and no certificate", "wai-certify check m/net.tflite --update")
        self.write("m/net.whg1", relu_chain())
        for state in ["missing", "right", "stale"]:
            if state != "missing":
                self.expect(0, "wai-certify check m --update")
            if state == "stale":
                self.write("m/net.whg1", relu_chain(2))
            for path in ["m", "m/net.whg1", "m/net.cert.json"]:
                (self.folder / "m/net.tflite").unlink()
                without = self.shell(f"wai-certify check {path}")
                for content in [*DAMAGED, OTHER]:
                    self.write("m/net.tflite", content)
                    self.assertEqual(self.shell(f"wai-certify check {path}"), without)

    def test_a_named_one_needs_a_certificate(self):
        self.expect(1, "wai-certify check m/net.tflite", "no certificate")
        self.expect(0, "wai-certify check m/net.tflite --update", "wrote m/net.cert.json")
        self.assertEqual(self.read("m/net.cert.json").decode(), self.expect(0, "wai-certify m/net.tflite").out)

    def test_its_certificate_finds_it_by_name(self):
        self.expect(0, "wai-certify check m/net.tflite --update")
        for path in [".", "m", "m/net.cert.json", "m/net.tflite"]:
            self.write("m/net.tflite", EXAMPLE.read_bytes())
            self.expect(0, f"wai-certify check {path}", "1 set and 1 graph")
            self.write("m/net.tflite", OTHER)
            self.expect(1, f"wai-certify check {path}", "the weights changed")
            for content in DAMAGED:
                self.write("m/net.tflite", content)
                self.refuses(f"wai-certify check {path}", "net.tflite")
        self.write("m/net.tflite", OTHER)
        findings = self.report("check", "m", status=1)["findings"]
        self.assertEqual({one["origin"]["type"] for one in findings if "node" in one}, {"CONV_2D"})
        self.expect(0, "wai-certify check m --update", "rewrote m/net.cert.json")

    def test_or_else_by_digest(self):
        self.write("m/unrelated.tflite", OTHER)
        self.expect(0, "mkdir c && wai-certify m/net.tflite -o c/any.cert.json && mv m/net.tflite m/net.bin")
        self.expect(0, "wai-certify check .", "m/net.bin", "1 set and 1 graph")
        self.expect(0, "cp m/net.bin m/copy.tflite && wai-certify check m/net.bin . && rm m/copy.tflite", "1 set and 1 graph")
        self.expect(3, "wai-certify check c", "no model was found")
        self.expect(0, "wai-certify check c/any.cert.json --set m/net.bin")
        self.expect(1, "wai-certify check c/any.cert.json --set m/unrelated.tflite")


if __name__ == "__main__":
    unittest.main()
