"""No command writes over one of its inputs, and no witness over a file with other content."""

import json
import struct
import unittest

from harness import FIXTURES, Case, graph_set, relu_chain, sha256
from json_inputs import CONFORMANCE

GRAPH = relu_chain()
ROLE = f"model/graphs/{sha256(GRAPH)}/g.whg1"
MODEL_FILES = ["model/set.json", "model/graph.bin", ROLE]
MODEL_COMMANDS = ["model", "check model", "explain model", "audit model --target acc32",
                  "run model --input in.json"]


class Inputs(Case):
    def setUp(self) -> None:
        super().setUp()
        self.write("model/graph.bin", GRAPH)
        self.write(ROLE, GRAPH)
        self.entry = graph_set({"g.whg1": "graph.bin"}, name="cert", set_sha256=sha256(GRAPH),
                               roles=[ROLE.removeprefix("model/")])
        self.write("model/set.json", self.entry)
        self.write("model/cert.json", self.expect(0, "wai-certify model").out)
        self.write("g.whg1", GRAPH)
        self.write("in.json", {"inputs": [{"shape": [1, 1, 1], "data": [1]}]})
        self.write("acme.json", {"tensor": "s8", "operators": {"supported": ["relu"]}})
        self.write("relu.jsonl", (CONFORMANCE / "vectors/relu.jsonl").read_bytes())

    def protects(self, words: str) -> None:
        before = self.files()
        with self.subTest(words):
            self.refuses_and_changes_nothing(f"wai-certify {words}", "is not written over")
        for name, content in before.items():
            if self.read(name) != content:
                self.write(name, content)

    def test_each_file_of_a_set(self) -> None:
        for command in MODEL_COMMANDS:
            for file in MODEL_FILES:
                self.protects(f"{command} -o {file}")

    def test_a_stale_role_graph(self) -> None:
        for stale in (relu_chain(2), relu_chain(1, channels=2)):
            self.write(ROLE, stale)
            for command in MODEL_COMMANDS:
                self.protects(f"{command} -o {ROLE}")

    def test_a_role_graph_under_a_stale_digest(self) -> None:
        self.write("model/graph.bin", relu_chain(2))
        for command in MODEL_COMMANDS:
            self.protects(f"{command} -o {ROLE}")

    def test_each_file_of_an_index(self) -> None:
        (self.folder / "model/set.json").unlink()
        self.write("model/index.json", {"sets": [self.entry]})
        for command in ("check model", "check model/index.json", "conformance model/index.json"):
            for file in ("model/index.json", "model/graph.bin", ROLE):
                self.protects(f"{command} -o {file}")

    def test_a_bare_graph(self) -> None:
        for command in MODEL_COMMANDS:
            self.protects(f"{command.replace('model', 'g.whg1')} -o g.whg1")
        self.protects("check . -o g.whg1")
        self.protects("check model/cert.json --set g.whg1 -o g.whg1")

    def test_a_certificate(self) -> None:
        for command in ("check model", "check model/set.json", "check model/cert.json --no-model",
                        "check model --update", "explain model/cert.json",
                        "audit model/cert.json --target acc32",
                        "audit model --target acc32 --certificate model/cert.json"):
            self.protects(f"{command} -o model/cert.json")

    def test_a_target(self) -> None:
        self.protects("audit model --target acme.json -o acme.json")

    def test_the_input_of_a_run(self) -> None:
        self.protects("run model --input in.json -o in.json")
        array = "arrays/decode-0-output-0.npy"
        self.expect(0, "wai-certify run model --input in.json --npy-dir arrays")
        self.write(array, self.read(array)[:-8] + struct.pack("<q", -5))
        self.protects(f"run model --input {array} -o {array}")
        self.protects(f"run model --input {array} --npy-dir arrays")

    def test_a_vector_file(self) -> None:
        self.protects("conformance relu.jsonl -o relu.jsonl")
        self.protects("conformance . -o relu.jsonl")

    def test_a_file_given_as_standard_input(self) -> None:
        for command, file in [("-", "g.whg1"), ("/dev/stdin", "g.whg1"), ("explain -", "g.whg1"),
                              ("audit - --target acc32", "g.whg1"), ("run model --input -", "in.json"),
                              ("check - --no-model", "model/cert.json")]:
            self.protects(f"{command} -o {file} < {file}")

    def test_by_another_name(self) -> None:
        self.expect(0, f"ln -s model folder && ln -s {ROLE} role && ln -s role twice && "
                       "ln -s g.whg1 graph && ln -s acme.json target && ln -s in.json input")
        for name in ("role", "twice", ROLE.replace("model", "folder"), f"model/../{ROLE}",
                     f"{self.folder}/{ROLE}"):
            self.protects(f"model -o {name}")
        for words in ("graph -o g.whg1", "g.whg1 -o graph", "audit model --target target -o acme.json",
                      "run model --input in.json -o input"):
            self.protects(words)

    def test_standard_output_that_is_appended_to_an_input(self) -> None:
        for command in MODEL_COMMANDS:
            self.protects(f"{command} >> model/graph.bin")
        for words in ("g.whg1 >> g.whg1", "g.whg1 -o /dev/stdout >> g.whg1", f"model >> {ROLE}",
                      "g.whg1 -o /dev/fd/3 3>> g.whg1", "conformance relu.jsonl >> relu.jsonl"):
            self.protects(words)

    def test_graphs_emitted_onto_a_claimed_one(self) -> None:
        before = self.files()
        self.expect(0, "wai-certify model --emit-graphs model/graphs")
        self.assertEqual(self.files(), before)
        self.write(ROLE, relu_chain(2))
        self.protects("model --emit-graphs model/graphs")

    def test_an_earlier_output_is_no_input(self) -> None:
        for _ in range(2):
            self.expect(0, "wai-certify model -o model/cert.json")
            self.expect(0, "cd model && wai-certify check . --format json -o report.json")
            self.assertEqual(self.load("model/report.json")["outcome"], "holds")
            self.expect(0, "cd model && wai-certify check . -o report.txt && wai-certify check . > log")


class Witnesses(Case):
    """Both graphs overflow at node 0, so their witnesses ask for one name."""

    def setUp(self) -> None:
        super().setUp()
        self.write("a.whg1", (FIXTURES / "audit-cases/int16-517-terms.whg1").read_bytes())
        self.write("b.whg1", (FIXTURES / "audit-cases/pool-17x17.whg1").read_bytes())

    def witness_of(self, model: str) -> str:
        audit = f"wai-certify audit {model} --target acc32 --witness-dir out --format json"
        finding = json.loads(self.expect(1, audit).out)["findings"][0]
        self.assertIn(finding["witness"], finding["message"])
        return finding["witness"]

    def assert_overflows(self, model: str, witness: str) -> None:
        trace = json.loads(self.expect(0, f"wai-certify run {model} --input {witness} --trace").out)
        self.assertEqual(trace["nodes"][0]["intermediates"]["conv.acc"]["bits"], "33")

    def test_two_models_share_a_folder(self) -> None:
        witnesses = {model: self.witness_of(model) for model in ("a.whg1", "b.whg1")}
        self.assertNotEqual(witnesses["a.whg1"], witnesses["b.whg1"])
        before = self.files()
        for model, witness in witnesses.items():
            self.assert_overflows(model, witness)
            self.assertEqual(self.witness_of(model), witness)
        self.assertEqual(self.files(), before)

    def test_each_name_that_is_taken_is_passed_over(self) -> None:
        taken: dict[str, bytes] = {}
        for content in (b"notes", b"", b"{}"):
            name = self.witness_of("a.whg1")
            self.assertNotIn(name, taken)
            self.assert_overflows("a.whg1", name)
            self.assertEqual({name: self.read(name) for name in taken}, taken)
            taken[name] = self.write(name, content).read_bytes()


if __name__ == "__main__":
    unittest.main()
