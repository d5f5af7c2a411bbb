"""What the tests of `check` share."""

import json
import shutil
from typing import Any

from harness import FIXTURES, SETS, Case, relu_chain

CORPUS = FIXTURES / "corpus"
CERTIFICATES = "ops-conformance/certificates"
INDEX = f"{CERTIFICATES}/index.json"
STATUS = {"holds": 0, "fails": 1, "error": 2, "undetermined": 3}
GIT = "git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false"


def layer(weight: int, **further: Any) -> dict[str, Any]:
    """Its one sum lies in [-128 * weight, 127 * weight], so a weight of 2^n needs n + 8 bits."""
    return {"in_ch": 1, "out_ch": 1, "k": 1, "stride": 1, "pad": 0, "weight": [weight], "bias": [0], **further}


class GateCase(Case):
    def write_synth(self, folder: str, *layers: dict[str, Any], **further: Any) -> None:
        self.write(f"{folder}/int_synth.json", json.dumps({"layers": layers}, indent=1) + "\n")
        members = {"int_synth.json": "int_synth.json"}
        manifest = {"capability": "wai.neural.int_synth", "lowering": "int_synth/1", "members": members}
        self.write(f"{folder}/set.json", manifest | further)

    def train(self, folder: str, bits: int) -> None:
        """A set whose accumulator has that many bits, with its certificate."""
        self.write_synth(folder, layer(2 ** (bits - 8)))
        self.expect(0, f"wai-certify {folder} -o {folder}/cert.json")

    def git(self, *commands: str, status: int = 0) -> None:
        self.expect(status, " && ".join(f"{GIT} {command}" for command in commands))

    def commit(self) -> None:
        self.git("add -A", "commit -q --allow-empty -m change")

    def policy(self, *models: dict[str, Any], **further: Any) -> None:
        self.write("wai-certify.json", json.dumps({"models": models, **further}, indent=1))

    def rules(self, outcome: str, arguments: str = ".") -> list[str]:
        return [one["rule"] for one in self.faults(outcome, arguments)]

    def report(self, outcome: str, arguments: str) -> dict[str, Any]:
        report = json.loads(self.expect(STATUS[outcome], f"wai-certify check {arguments} --format json").out)
        self.assertEqual(report["outcome"], outcome)
        return report

    def faults(self, outcome: str, arguments: str) -> list[dict[str, Any]]:
        return [one for one in self.report(outcome, arguments)["findings"] if one["outcome"] != "holds"]

    def add_chain(self, name: str, nodes: int, certificate: str | None = "") -> None:
        """A graph, with its certificate beside it by name, in the place given, or nowhere."""
        self.write(f"{name}.whg1", relu_chain(nodes))
        if certificate is not None:
            self.write(certificate or f"{name}.cert.json", self.expect(0, f"wai-certify '{name}.whg1'").out)

    def add_set(self, folder: str, source: str, certificate: str = "cert.json") -> None:
        self.copy(SETS / source, folder)
        self.move(f"{folder}/expected.cert.json", f"{folder}/{certificate}")

    def add_index(self) -> None:
        self.copy(CORPUS / CERTIFICATES, CERTIFICATES)
        for entry in self.load(INDEX)["sets"]:
            for path in entry["members"].values():
                self.write(path, (CORPUS / path).read_bytes())

    def move(self, old: str, new: str) -> None:
        (self.folder / new).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(self.folder / old, self.folder / new)

    def swap(self, one: str, other: str) -> None:
        self.move(one, "swapping")
        self.move(other, one)
        self.move("swapping", other)

    def flip(self, name: str, offset: int) -> None:
        content = bytearray(self.read(name))
        content[offset] ^= 1
        self.write(name, bytes(content))

    def replace(self, name: str, old: str, new: str) -> None:
        self.assertIn(old.encode(), self.read(name))
        self.write(name, self.read(name).replace(old.encode(), new.encode(), 1))

    def change_weight(self, name: str, to: int | None = None) -> None:
        model = self.load(name)
        weights = model["layers"][0]["weight"]
        weights[0] = weights[0] + 1 if to is None else to
        self.write(name, model)
