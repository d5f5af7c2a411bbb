"""Usage: schemas_test.py PROGRAM. Real files pass docs/schemas/, and damaged ones do not."""

import copy
import json
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any

import jsonschema

PROGRAM = sys.argv.pop(1)
ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures"
CORPUS = FIXTURES / "corpus"
DROPPED = object()


def load(file: Path) -> Any:
    return json.loads(file.read_bytes())


def errors(kind: str, document: Any) -> list[str]:
    file = ROOT / "docs" / "schemas" / f"{kind}.schema.json"
    schema = load(file)
    resolver = jsonschema.RefResolver(file.as_uri(), schema)
    validator = jsonschema.Draft7Validator(schema, resolver=resolver)
    return [f"{list(error.path)}: {error.message}" for error in validator.iter_errors(document)]


def output_of(*arguments: str | Path) -> Any:
    return json.loads(subprocess.run([PROGRAM, *arguments], capture_output=True).stdout)


def changed(document: Any, pointer: str, value: Any) -> Any:
    result = parent = copy.deepcopy(document)
    *steps, last = [int(step) if step.isdigit() else step for step in pointer.split("/")[1:]]
    for step in steps:
        parent = parent[step]
    if value is DROPPED:
        del parent[last]
    else:
        parent[last] = value
    return result


class Schemas(unittest.TestCase):
    def accepts(self, kind: str, documents: list[Any], at_least: int) -> None:
        self.assertGreaterEqual(len(documents), at_least)
        for document in documents:
            self.assertEqual(errors(kind, document), [])

    def rejects(self, kind: str, document: Any, changes: list[tuple[str, Any]]) -> None:
        self.assertEqual(errors(kind, document), [])
        for pointer, value in changes:
            self.assertTrue(errors(kind, changed(document, pointer, value)), pointer)

    def test_each_is_a_valid_schema(self) -> None:
        for file in (ROOT / "docs" / "schemas").iterdir():
            jsonschema.Draft7Validator.check_schema(load(file))

    def test_sets(self) -> None:
        files = [file for file in FIXTURES.rglob("set.json") if "refused-sets" not in file.parts]
        self.accepts("set", [load(file) for file in files], 20)
        world = load(CORPUS / "sets/world_0/set.json")
        self.accepts("set", [changed(world, "/c", 2), changed(world, "/notes", "any")], 2)
        self.rejects("set", world, [
            ("/c", DROPPED), ("/c", "0"), ("/c", 1.5), ("/capability", "a\nb"), ("/members", {}),
            ("/lowering", "world/2"), ("/members/ a", "a"), ("/members/a", ""), ("/roles", "a"),
            ("/require", "acc16"), ("/set_sha256", "abc"),
        ])

    def test_index(self) -> None:
        self.rejects("index", load(CORPUS / "ops-conformance/certificates/index.json"), [
            ("/sets", DROPPED), ("/sets/0/roles", DROPPED), ("/sets/1/lowering", "none/1"),
        ])

    def test_certificates(self) -> None:
        files = [file for file in CORPUS.rglob("*cert.json") if file.stat().st_size < 10_000]
        self.accepts("certificate", [load(file) for file in files], 30)
        # The first few of each vector file, which together hold every operator.
        vectors = [json.loads(line) for file in (CORPUS / "expected").rglob("*.jsonl")
                   for line in file.read_text().splitlines()[:3] if line != "null"]
        self.accepts("certificate", vectors, 30)
        node = "/graphs/0/nodes/0"
        self.rejects("certificate", output_of(FIXTURES / "example"), [
            ("/certificate", "wai-ops/2 bounds"), ("/set_sha256", "A" * 64), ("/further", True),
            (f"{node}/index", 0), (f"{node}/k_c", DROPPED), (f"{node}/op", "gelu"),
            (f"{node}/out/0/lo", "-0"), (f"{node}/intermediates/rq.t/hi", "01"),
            (f"{node}/fits", ["acc64", "acc32"]), ("/graphs/0/nodes/1/k_c", "1"),
            ("/verdict/acc32", "true"), ("/verdict/acc32_first_failure", {}),
        ])

    def test_foreign_models(self) -> None:
        model = FIXTURES / "tflite/ops/cut-custom-int8.tflite"
        self.accepts("certificate", [output_of(model)], 1)
        self.rejects("report", output_of("audit", model, "--target", "acc32", "--format", "json"), [
            ("/findings/0/origin/operator", "1"), ("/graphs/0/nodes/0/origin/type", DROPPED),
        ])

    def test_targets(self) -> None:
        files = sorted((ROOT / "certifier/target/targets").iterdir())
        self.accepts("target", [output_of("targets", file.stem) for file in files], 15)
        target = output_of("targets", "tosa-int8")
        unit = "/modes/0/requant/0"
        faults: list[tuple[str, Any]] = [
            ("/notes", ""), ("/profile", "acc32"), ("/modes", []), ("/tensor", "s257"),
            ("/tensor", "s0"), ("/tensor", [1]), ("/limits/kernel", 0), ("/limits/dilation", 1),
            ("/operators", "hardware"), ("/operators/supported/0", "gelu"),
            ("/modes/0/overflow", "clip"), ("/modes/0/partial", {"terms": 2}),
            (f"{unit}/rounding", ["up"]), (f"{unit}/input_pow2", 257), (f"{unit}/shifts", [0, 1]),
            ("/assumptions", [1]), ("/by_type", 1), ("/modes/0/kinds", ["sums"]), ("/modes/0/stored", "8"),
            ("/modes/0/limits", {"terms": 0}), ("/limits/transposed_stride", [2, 2]),
            ("/limits/stride", [[2, 2]]), (f"{unit}/product", 32), (f"{unit}/multiplier_rounded", "yes"),
        ]
        self.rejects("target", target, faults)
        for pointer, value in faults:
            audit = subprocess.run([PROGRAM, "audit", FIXTURES / "example", "--target", "-"], text=True,
                                   input=json.dumps(changed(target, pointer, value)), capture_output=True)
            self.assertEqual(audit.returncode, 2, f"the program accepts {pointer}")

    def test_policies(self) -> None:
        manual = (ROOT / "docs/policy.md").read_text()
        policy = json.loads(manual.split("```json")[1].split("```")[0].replace("targets/acme.json", "fp32"))
        entry = "/models/1"
        faults: list[tuple[str, Any]] = [
            ("/notes", ""), ("/exclude", "a"), ("/exclude/0", ""), ("/models", {}), (f"{entry}/path", DROPPED),
            (f"{entry}/path", "/a"), (f"{entry}/target", "fp32"), (f"{entry}/require", "acc16"), (f"{entry}/headroom", 256),
            (f"{entry}/headroom", "two"), (f"{entry}/leave_out", "SVDF"), (f"{entry}/input_range", ["0-255"]),
        ]
        self.rejects("policy", policy, faults)
        for pointer, value in [("/$schema", "any"), *faults]:
            check = subprocess.run([PROGRAM, "check", FIXTURES / "example", "--policy", "-"], text=True,
                                   input=json.dumps(changed(policy, pointer, value)), capture_output=True)
            self.assertEqual(check.returncode, 0 if pointer == "/$schema" else 2, pointer)

    def test_reports(self) -> None:
        commands: list[list[str | Path]] = [
            ["conformance", CORPUS / "ops-conformance"],
            ["conformance", FIXTURES / "example/set.json"],
            ["audit", FIXTURES / "example", "--target", "tosa-int8"],
            ["audit", FIXTURES / "example/cert.json", "--target", "ethos-u55"],
            ["audit", FIXTURES / "audit-cases/pair-sum.whg1", "--target", "x86-avx2"],
            ["audit", FIXTURES / "audit-cases/floor-by-bias.whg1", "--target", "ethos-u55"],
            ["audit", FIXTURES / "example", "absent", "--target", "acc32", "--target", "fp32"],
            ["check", FIXTURES / "example"],
            ["diff", FIXTURES / "example", CORPUS / "sets/int_synth_wide", "--target", "acc32"],
            ["check", FIXTURES / "example/cert.json", "--set", CORPUS / "sets/wam1_0"],
            ["check", CORPUS / "refused-sets", CORPUS / "edges"],
            ["explain", FIXTURES / "audit-cases/pair-sum.whg1", "--tight"],
        ]
        reports = [output_of(*command, "--format", "json") for command in commands]
        self.accepts("report", reports, len(commands))
        self.rejects("report", reports[0], [
            ("/outcome", "passes"), ("/findings", DROPPED), ("/findings/0/rule", DROPPED),
            ("/findings/0/node", "1"), ("/findings/0/pointer", "sets"),
        ])
        self.rejects("report", reports[-1], [
            ("/graphs/0/nodes/0/op", DROPPED), ("/graphs/0/nodes/0/intermediates/conv.acc/proved/lo", 0),
        ])


if __name__ == "__main__":
    unittest.main()
