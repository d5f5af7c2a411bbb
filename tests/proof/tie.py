"""Usage: tie.py PROGRAM DRIVER CORPUS. Shows that the proof is about the program that ships.

The proved rules must give the intervals of the program's certificates. The proved semantics must give
the outputs of the conformance vectors, and the intermediates of the program's `run --trace`.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from whg1 import OPERATORS, Graph

PROGRAM, DRIVER, CORPUS = map(Path, sys.argv[1:])
# Coq's integers and lists are slow, and its rule for conv_transpose is quadratic.
LARGEST_FILE = 4096
# By which the program's two refusals of the bounds pass are told from those of a malformed file.
REFUSALS_OF_THE_PASS = ("leaves the table's", "holds no value of the result")

Intervals = dict[tuple[str, int], tuple[int, int]]


def words(value: Any) -> str:
    if isinstance(value, list | tuple):
        return " ".join(["(", *map(words, value), ")"])
    return value if isinstance(value, str) else f"{value:b}"


def from_binary(values: list[str]) -> list[int]:
    return [int(value, 2) for value in values]


def flat(tensor: dict[str, list[str]]) -> list[int]:
    return [int(value) for value in tensor["shape"] + tensor["data"]]


def proved_intervals(entries: list[Any]) -> Intervals:
    return {(name, number): (lo, hi) for name, values in entries for number, lo, hi in [from_binary(values)]}


def intervals_of(nodes: list[Any]) -> Intervals:
    """Of a certificate's nodes, or a trace's."""
    places = [((key, node["index"]), one) for node in nodes for key, one in node["intermediates"].items()]
    for out in (out for node in nodes for out in node["out"]):
        places += [(("tensor", out["tensor"]), out), (("result", out["tensor"]), out["result"])]
    return {(name, int(number)): (int(one["lo"]), int(one["hi"])) for (name, number), one in places}


def with_states(graph: Graph, decodes: list[Any]) -> Iterator[tuple[Any, list[Any]]]:
    """Each decode that the proof's `decode` must agree on, with all its inputs and its scalars."""
    last = None
    for decode in decodes:
        if decode["expect"].get("refuse", "field_range") == "field_range":
            data = [flat(tensor) for tensor in decode["inputs"]]
            height, width = data[0][1:3]
            inputs = []
            for tensor, _, _, is_state, source, first in graph.inputs:
                channels = graph.tensors[tensor][0]
                inputs.append(data.pop(0) if not is_state else flat(last[source]) if last
                              else [channels, height, width, *[first] * (channels * height * width)])
            yield decode, [[[one[0], one[1:3], one[3:]] for one in inputs], [int(one) for one in decode["scalars"]]]
        last = decode["expect"].get("outputs", last)


class Tie:
    def __init__(self, scratch: Path) -> None:
        self.file = scratch / "graph.whg1"
        self.driver = subprocess.Popen(["prlimit", "--stack=unlimited", DRIVER], text=True,
                                       stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.bounded: Counter[str] = Counter()
        self.run: Counter[str] = Counter()
        self.totals: Counter[str] = Counter()
        self.differences = 0

    def compare(self, what: str, proved: Any, other: Any) -> None:
        if proved == other:
            return
        if isinstance(proved, dict) and isinstance(other, dict):
            place = min(place for place in proved | other if proved.get(place) != other.get(place))
            what, proved, other = f"{what}, {place}", proved.get(place), other.get(place)
        print(f"error: {what}: it should be {str(proved)[:200]}, but is {str(other)[:200]}")
        self.differences += 1

    def ask_coq(self, graph: Graph, nodes: int, decodes: list[Any]) -> list[Any]:
        steps = graph.input_steps + [step for own in graph.node_steps[:nodes] for step in own]
        assert self.driver.stdin and self.driver.stdout
        print(words([graph.scalar_ranges, steps, graph.outputs, decodes]), file=self.driver.stdin, flush=True)
        return json.loads(self.driver.stdout.readline())

    def add(self, name: str, content: bytes, is_certified: bool, decodes: list[Any]) -> None:
        self.file.write_bytes(content)
        certified = subprocess.run([PROGRAM, "-q", self.file], capture_output=True, text=True)
        self.compare(f"{name}, whether it has a certificate", is_certified, certified.returncode in (0, 1))
        if not certified.stdout:
            refusal = next((words for words in REFUSALS_OF_THE_PASS if words in certified.stderr), None)
            self.totals[f'graphs refused with "{refusal}"' if refusal else "files that do not load, so are left out"] += 1
            if refusal:
                graph = Graph(content)
                self.compare(f"{name}, which the pass refuses", self.ask_coq(graph, len(graph.node_steps), [])[0], None)
            return
        graph, (stated,) = Graph(content), json.loads(certified.stdout)["graphs"]
        # The theorem says nothing from the first saturated node on.
        nodes = stated["nodes"][:[*(node["saturated"] for node in stated["nodes"]), True].index(True)]
        asked = list(with_states(graph, decodes))
        proved, *decoded = self.ask_coq(graph, len(nodes), [request for _, request in asked])
        inputs = {("tensor", int(one["tensor"])): (int(one["lo"]), int(one["hi"])) for one in stated["inputs"]}
        self.compare(f"{name}, the certificate", proved and proved_intervals(proved), inputs | intervals_of(nodes))
        self.bounded.update(node["op"] for node in nodes)
        self.totals.update({"graphs": 1, "intervals": len(proved or [])})
        self.totals["decodes refused for a size or a count, so left out"] += len(decodes) - len(asked)
        if asked:
            ran = subprocess.run([PROGRAM, "run", self.file, "--input", "-", "--trace"], input=json.dumps(decodes),
                                 capture_output=True, text=True).stdout.splitlines()
            traces = {id(decode): json.loads(line) for decode, line in zip(decodes, ran, strict=True)}
            for (decode, _), result in zip(asked, decoded, strict=True):
                self.add_decode(name, decode["expect"], traces[id(decode)], result, set(inputs))

    def add_decode(self, name: str, expect: Any, trace: Any, result: Any, inputs: set[tuple[str, int]]) -> None:
        outputs = [flat(tensor) for tensor in expect["outputs"]] if "outputs" in expect else None
        self.compare(f"{name}, the outputs", result and [from_binary(tensor) for tensor in result[0]], outputs)
        self.totals["decodes that complete" if outputs else "decodes that a range refuses"] += 1
        if outputs and result:
            reached = {place: ends for place, ends in proved_intervals(result[1]).items() if place not in inputs}
            self.compare(f"{name}, the trace", reached, intervals_of(trace["nodes"]))
            self.run.update(node["op"] for node in trace["nodes"])


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        tie = Tie(Path(scratch))
        for file in sorted(CORPUS.glob("ops-conformance/*/*.jsonl")):
            if file.parent.name != "stage":
                expected = (CORPUS / "expected" / file.parent.name / file.name).read_text().splitlines()
                for vector, certificate in zip(map(json.loads, file.read_text().splitlines()), expected, strict=True):
                    tie.add(vector["id"], bytes.fromhex(vector["graph"]), certificate != "null", vector["decodes"])
        for file in sorted(CORPUS.rglob("*.whg1")):
            if file.stat().st_size <= LARGEST_FILE and "refused-sets" not in file.parts:
                tie.add(str(file), file.read_bytes(), not file.name.startswith("refused-"), [])
    print(f"{'Operator':16}{'Nodes bounded':>15}{'Nodes run':>11}")
    for op in sorted(OPERATORS):
        print(f"{op:16}{tie.bounded[op]:15}{tie.run[op]:11}")
    print(f"{'all':16}{tie.bounded.total():15}{tie.run.total():11}")
    for what, count in tie.totals.items():
        print(f"{count:8} {what}")
    missed = [op for op in OPERATORS if not (tie.bounded[op] and tie.run[op])]
    missed += [words for words in REFUSALS_OF_THE_PASS if not tie.totals[f'graphs refused with "{words}"']]
    print(f"Differences: {tie.differences}. Not reached: {', '.join(missed) or 'none'}.")
    return 1 if tie.differences or missed else 0


if __name__ == "__main__":
    sys.exit(main())
