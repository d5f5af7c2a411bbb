"""Every single change to a real certificate, judged with its model and without."""

import json
import unittest
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from gate_case import CORPUS, GateCase
from harness import canonical

MODELS = [
    CORPUS / name
    for name in (
        "sets/int_synth_acc32",
        "sets/int_synth_wide",
        "sets/wam1_0",
        "sets/whm1_splat_0",
        "sets/world_0",
        "edges/two-graphs-a",
        "edges/two-broken-parameters.whg1",
        "edges/layernorm-mean-saturates.whg1",
    )
]
VECTORS = CORPUS / "ops-conformance" / "graphs" / "random.jsonl"
Steps = tuple[str | int, ...]


class Change(NamedTuple):
    kind: str
    steps: Steps  # to what a finding must name
    text: str
    outcome: str


def walk(value: Any, steps: Steps = ()) -> Iterator[tuple[Steps, Any]]:
    yield steps, value
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield from walk(value[step], (*steps, step))


def at(value: Any, steps: Steps) -> Any:
    for step in steps:
        value = value[step]
    return value


def altered(leaf: Any) -> Any:
    if leaf is None:
        return "7"
    if isinstance(leaf, bool):
        return not leaf
    if len(leaf) == 64 and set(leaf) <= set("0123456789abcdef"):
        return leaf[:-1] + ("1" if leaf[-1] == "0" else "0")
    return str(int(leaf) + 1) if leaf.lstrip("-").isdigit() else leaf + "x"


def is_reading(certificate: Any, steps: Steps, dropped: bool) -> bool:
    """The table of classes in docs/certificate.md, for one value that is changed or dropped."""
    value, verdict = at(certificate, steps), certificate["verdict"]
    if steps[0] == "verdict" and len(steps) > 1:
        failure = verdict["acc32_first_failure"]
        if steps[1] == "acc32_first_failure":
            if not failure or failure["where"] != "node":
                return True
            names_intermediate = failure["bits"] and failure["key"] != "result"
            return steps[-1] in ("key", "where") or (steps[-1] == "bits" and not names_intermediate)
        if steps[1] in ("npu", "npu_reasons"):
            return verdict["acc32"] or value == "npu_flags"
        return steps[1] == "npu_flags"
    if steps[-1] in ("kind", "policy"):
        return not dropped and value in ("state", "saturate")
    if len(steps) < 5 or steps[2] != "nodes":
        return False
    node, member = at(certificate, steps[:4]), steps[4]
    if member == "acc32_params":
        return len(steps) == 6 and (not dropped or len(node[member]) > 1)
    if member in ("k_c", "mac"):
        term = node["intermediates"].get("conv.term") or node["intermediates"].get("convT.term")
        is_width_of_zero = value == "1" and not (dropped and isinstance(steps[-1], int))
        return not term or (term["lo"] == term["hi"] == "0" and (member == "k_c" or is_width_of_zero))
    parent = at(certificate, steps[:-1])
    return member == "npu_flags" or (steps[-1] == "bits" and parent["lo"] == parent["hi"] == "0")


def changes_of(certificate: Any) -> Iterator[Change]:
    original = canonical(certificate)

    def edited(steps: Steps, edit: Any, sort: bool = True) -> str:
        changed = json.loads(original)
        edit(at(changed, steps))
        return canonical(changed) if sort else json.dumps(changed, separators=(",", ":"), ensure_ascii=False)

    def outcome(steps: Steps, dropped: bool) -> str:
        return "undetermined" if is_reading(certificate, steps, dropped) else "fails"

    for steps, value in walk(certificate):
        if steps and not isinstance(value, dict | list):
            text = edited(steps[:-1], lambda parent: parent.__setitem__(steps[-1], altered(value)))
            yield Change("leaf", steps, text, "error" if steps == ("certificate",) else outcome(steps, False))
        if steps:
            named = steps[:-1] if isinstance(steps[-1], int) else steps
            yield Change(
                "drop", named, edited(steps[:-1], lambda parent: parent.pop(steps[-1])), outcome(steps, True)
            )
        if isinstance(value, dict):
            yield Change(
                "add", (*steps, "zz"), edited(steps, lambda parent: parent.update(zz="1")), "undetermined"
            )
        if isinstance(value, dict) and len(value) > 1:
            first = next(iter(value))
            text = edited(steps, lambda parent: parent.update({first: parent.pop(first)}), sort=False)
            yield Change("reorder", (*steps, first), text, "fails")
        if steps[-1:] == ("intermediates",):
            further = {"zz.acc": {"bits": "1", "hi": "0", "lo": "0"}}
            yield Change(
                "add", (*steps, "zz.acc"), edited(steps, lambda parent: parent.update(further)), "fails"
            )
        if steps[-1:] == ("nodes",):
            yield Change("add", steps, edited(steps, lambda nodes: nodes.append(nodes[-1])), "fails")
            if len(value) > 1:
                yield Change("reorder", (*steps, 0, "index"), edited(steps, list.reverse), "fails")


def worst(findings: list[Any]) -> str:
    return max((one["outcome"] for one in findings), key=["holds", "undetermined", "fails", "error"].index)


class Changes(GateCase):
    def subjects(self) -> Iterator[tuple[str, Any]]:
        for model in MODELS:
            file = model / "expected.cert.json" if model.is_dir() else model.with_suffix(".cert.json")
            yield str(model), json.loads(file.read_bytes())
        expected = (CORPUS / "expected" / "graphs" / VECTORS.name).read_text().splitlines()
        for vector, certificate in list(zip(VECTORS.read_text().splitlines(), expected))[:4]:
            yield str(self.write("model/graph", bytes.fromhex(json.loads(vector)["graph"]))), json.loads(
                certificate
            )

    def judged(self, changes: list[Change], options: str) -> list[list[Any]]:
        """The findings of each change, leaving out whether the model meets acc64."""
        self.shell("rm -rf changed")
        for number, change in enumerate(changes):
            self.write(f"changed/{number}.cert.json", change.text)
        report = json.loads(self.shell(f"cd changed && wai-certify check * {options} --format json").out)
        by_file = defaultdict(list)
        for finding in report["findings"]:
            if finding["rule"] != "profile":
                by_file[finding["file"]].append(finding)
        return [by_file[f"{number}.cert.json"] for number in range(len(changes))]

    def test_each_change(self) -> None:
        made, caught, classes = Counter(), Counter(), Counter()
        for model, certificate in self.subjects():
            changes = list(changes_of(certificate))
            for change, findings in zip(changes, self.judged(changes, f"--set '{model}'")):
                pointer = "".join(f"/{step}" for step in change.steps)
                context = f"{model}: {change.kind} {pointer}: {findings}"
                self.assertEqual(worst(findings), change.outcome, context)
                named = [one for one in findings if one.get("pointer") == pointer]
                self.assertIn(change.outcome, [one["outcome"] for one in named], context)
                if change.kind == "leaf" and change.outcome != "error":
                    self.assertNotEqual(named[0]["expected"], named[0]["actual"], context)
                classes[change.outcome] += 1
            for change, findings in zip(changes, self.judged(changes, "--no-model")):
                made[change.kind] += 1
                caught[change.kind] += worst(findings) != "holds"
                # Another word for a thing is no proof that a certificate is wrong.
                if change.outcome == "undetermined" and change.steps[-1] != "policy":
                    self.assertNotEqual(worst(findings), "fails", f"{model}: {change.steps}: {findings}")
        for kind in made:
            print(f"without the model, {kind}: {caught[kind]} of {made[kind]} caught")
        self.assertGreater(min(classes["fails"], classes["undetermined"]), 500)
        self.assertGreater(caught["leaf"], 0.9 * made["leaf"])
        self.assertEqual(caught["reorder"], made["reorder"])

    def test_a_first_failure_may_name_another_intermediate_with_that_ones_bits(self) -> None:
        self.add_set(".", "int_synth_wide")
        certificate = self.load("cert.json")
        failure = certificate["verdict"]["acc32_first_failure"]
        other = certificate["graphs"][0]["nodes"][int(failure["index"])]["intermediates"]["rq.y"]["bits"]
        self.assertNotEqual(other, failure["bits"])
        failure["key"] = "rq.y"
        self.write("cert.json", canonical(certificate))
        self.report("fails", ".")
        failure["bits"] = other
        self.write("cert.json", canonical(certificate))
        self.report("undetermined", ".")

    def test_the_words_and_the_rule_of_a_difference(self) -> None:
        self.add_chain("a", 1)
        true = self.read("a.cert.json").decode()
        for old, new, outcome, rule, message in [
            ('"scalars":[]', '"scalars":[{}]', "fails", "certificate-value",
             "the graph: scalars is a list of 1 in the certificate, but the model gives a list of 0"),
            ('"acc32","acc64"', '"acc64"', "fails", "certificate-value",
             'node 0 (relu): fits is ["acc64"] in the certificate, but the model gives ["acc32","acc64"]'),
            ('"npu":true', '"npu":false', "undetermined", "certificate-reading",
             "verdict npu is false in the certificate, but this program writes true; the standard may mean either"),
        ]:
            self.write("a.cert.json", true.replace(old, new))
            last = self.faults(outcome, ".")[-1]
            self.assertEqual([last["rule"], last["message"].removeprefix("a.cert.json: ")], [rule, message])
        self.write("a.cert.json", true.replace('"acc32":true', '"acc32":false'))
        self.assertIn("the model now meets acc32", self.faults("fails", ".")[0]["message"])
        (self.folder / "a.whg1").unlink()
        self.assertEqual(self.rules("fails", "a.cert.json --no-model")[0], "certificate-consistency")

    def test_a_difference_that_may_be_ours_does_not_excuse_a_layout(self) -> None:
        self.add_set(".", "int_synth_acc32")
        self.write("cert.json", json.dumps(self.load("cert.json") | {"zz": "1"}))
        rules = {one["rule"] for one in self.faults("fails", ".")}
        self.assertEqual(rules, {"certificate-layout", "certificate-reading"})

    def test_a_forged_verdict_is_caught_without_the_model(self) -> None:
        certificate = json.loads((CORPUS / "sets/int_synth_wide/expected.cert.json").read_bytes())
        certificate["verdict"] |= {"acc32": True, "acc32_first_failure": None, "npu": True, "npu_reasons": []}
        for node in certificate["graphs"][0]["nodes"]:
            node["fits"] = ["acc32", "acc64"]
        self.write("vendor.json", canonical(certificate))
        self.assertIn(
            "/verdict/acc32", [one.get("pointer") for one in self.faults("fails", "vendor.json --no-model")]
        )


if __name__ == "__main__":
    unittest.main()
