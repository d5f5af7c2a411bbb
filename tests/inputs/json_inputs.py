"""Each kind of JSON file that the program reads, with a command that reads it."""

import json
from collections.abc import Callable, Iterator
from typing import NamedTuple

from harness import FIXTURES, SETS, Case, relu_chain

CONFORMANCE = FIXTURES / "corpus" / "ops-conformance"
INDEX = "ops-conformance/certificates/index.json"


class JsonInput(NamedTuple):
    file: str
    command: str
    prepare: Callable[[Case], None]


def example(case: Case) -> None:
    case.copy(FIXTURES / "example")


def jpegai(case: Case) -> None:
    case.copy(SETS / "jpegai_acc32")


def decode(case: Case) -> None:
    case.write("g.whg1", relu_chain())
    case.write("in.json", {"inputs": [{"shape": [1, 1, 3], "data": [-5, 0, 7]}], "scalars": []})


def target(case: Case) -> None:
    case.write("g.whg1", relu_chain())
    case.write("acme.json", {"name": "acme", "modes": [{"activation": "z8", "weight": [-127, 127]}],
                             "tensor": "s32", "operators": {"supported": ["conv", "relu"]}})


def index(case: Case) -> None:
    case.copy(SETS / "world_0", "sets/world_0")
    certificates = CONFORMANCE / "certificates"
    entries = json.loads((certificates / "index.json").read_bytes())["sets"]
    entry = next(entry for entry in entries if entry["name"] == "world_0")
    case.write(INDEX, {"sets": [entry]})
    for path in [*entry["roles"], "ops-conformance/certificates/world_0.json"]:
        case.write(path, (CONFORMANCE.parent / path).read_bytes())


# Their bytes are part of the result, through the set's digest.
MEMBERS = [
    JsonInput("int_synth.json", "wai-certify -q set.json", example),
    JsonInput("norm.json", "wai-certify -q set.json", jpegai),
    JsonInput("weights/hs_y.json", "wai-certify -q set.json", jpegai),
]

OTHERS = [
    JsonInput("set.json", "wai-certify -q set.json", example),
    JsonInput("in.json", "wai-certify run g.whg1 --input in.json", decode),
    JsonInput(INDEX, "wai-certify conformance ops-conformance", index),
    JsonInput("set.json", "wai-certify check .", example),
    JsonInput(INDEX, f"wai-certify check {INDEX}", index),
    # The report has the digest of the target's bytes.
    JsonInput("acme.json", "wai-certify audit g.whg1 --target acme.json | sed -E 's/[0-9a-f]{64}//'", target),
    JsonInput("cert.json", "wai-certify explain cert.json", example),
]

# `check` wants their canonical bytes, so another layout fails.
CERTIFICATES = [
    JsonInput("cert.json", "wai-certify check .", example),
    JsonInput("cert.json", "wai-certify audit . --target acc32 --certificate cert.json", example),
]


def prepared(case: Case, inputs: list[JsonInput]) -> Iterator[JsonInput]:
    """Each input in turn, in a new scratch folder."""
    for json_input in inputs:
        case.setUp()
        json_input.prepare(case)
        yield json_input
