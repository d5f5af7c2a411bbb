#!/usr/bin/env python3
"""Usage: seeds.py OUT FOLDER...

Sorts the models, certificates, vectors and other files below each FOLDER into OUT/<fuzz target>/.
"""

import hashlib
import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Seed = tuple[str, bytes]

FILE_SEPARATOR = b"\n--next-file--\n"
LARGEST = {"jpegai": 100_000, "certificate": 16_000, "vectors": 16_000}
LARGEST_OTHERWISE = 4096
LARGEST_AUDITED = 1024


def seeds_of_set(file: Path, manifest: dict[str, Any]) -> Iterator[Seed]:
    members = [(file.parent / path).read_bytes() for _, path in sorted(manifest["members"].items())]
    joined = FILE_SEPARATOR.join(members)
    yield "set", file.read_bytes() + FILE_SEPARATOR + joined
    yield "set", json.dumps({"sets": [manifest]}).encode() + FILE_SEPARATOR + joined
    target = manifest["lowering"].removesuffix("/1").removesuffix("-int")
    if target == "world":
        yield target, bytes([int(manifest["c"])]) + joined
    elif target != "whg1":
        yield target, joined


def seeds_of_json(file: Path) -> Iterator[Seed]:
    content = file.read_bytes()
    yield "json", content
    document = json.loads(content)
    if "members" in document:
        yield from seeds_of_set(file, document)
    elif "certificate" in document:
        yield "certificate", content
        graph = file.with_name(file.name.removesuffix(".cert.json") + ".whg1")
        yield "certificate", content + FILE_SEPARATOR + graph.read_bytes()
    elif "modes" in document or file.parent.name == "targets":
        yield "target file", json.dumps(document | {"source": ""}).encode()


def seeds_of_decodes(decodes: list[dict[str, Any]], graph: bytes) -> Iterator[Seed]:
    if not decodes:
        return
    asked = [{"inputs": decode["inputs"], "scalars": decode["scalars"]} for decode in decodes]
    yield "tensors", json.dumps(asked).encode() + FILE_SEPARATOR + graph
    for tensor in decodes[0]["inputs"][:1]:
        shape = tuple(map(int, tensor["shape"]))
        header = str({"descr": "<i8", "fortran_order": False, "shape": shape}).encode()
        data = b"".join(int(value).to_bytes(8, "little", signed=True) for value in tensor["data"])
        npy = b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header + data
        yield "tensors", npy + FILE_SEPARATOR + graph


def graphs_behind(expected: Path) -> list[bytes]:
    """The graph that each line of corpus/expected/KIND/NAME.jsonl is the certificate of."""
    vectors = expected.parents[2] / "ops-conformance" / expected.parent.name / expected.name
    return [bytes.fromhex(json.loads(line)["graph"]) for line in vectors.read_bytes().splitlines()]


def seeds_of_lines(file: Path) -> Iterator[Seed]:
    graphs = graphs_behind(file) if file.parents[1].name == "expected" else []
    for number, line in enumerate(file.read_bytes().splitlines()):
        document = json.loads(line) or {}
        if "certificate" in document:
            yield "certificate", line
            if graphs and number % 2 == 0:
                yield "certificate", line + FILE_SEPARATOR + graphs[number]
        elif "graph" in document:
            graph = bytes.fromhex(document["graph"])
            yield "vectors", line + b"\n"
            yield "whg1", graph
            yield from seeds_of_decodes(document["decodes"], graph)
        elif "op" in document:
            yield "vectors", line + b"\n"
            if stream := document["in"].get("stream") or document["in"].get("memory"):
                choices = bytes([number % 256, *range(number % 13)])
                parts = [bytes.fromhex(stream), choices, bytes(range(3, 250, 4)), b"\2\x50\x20\x10"]
                yield document["op"].removesuffix("_decode"), FILE_SEPARATOR.join(parts)


def seeds_of(file: Path) -> Iterator[Seed]:
    try:
        if file.suffix in (".whg1", ".tflite", ".onnx"):
            yield file.suffix[1:], file.read_bytes()
            if file.suffix == ".onnx":
                yield "onnx", file.read_bytes() + FILE_SEPARATOR + file.with_suffix(".bin").read_bytes()
        elif file.suffix == ".json":
            yield from seeds_of_json(file)
        elif file.suffix == ".jsonl":
            yield from seeds_of_lines(file)
    except (AttributeError, KeyError, OSError, OverflowError, RecursionError, TypeError, ValueError):
        return  # many fixtures are broken on purpose


def seeds_of_audits(seeds: set[Seed]) -> Iterator[Seed]:
    """Each small graph with one of the target files, in turn."""
    targets = sorted(seed for kind, seed in seeds if kind == "target file")
    graphs = sorted(seed for kind, seed in seeds if kind == "whg1" and len(seed) < LARGEST_AUDITED)
    for target, graph in zip(itertools.cycle(targets), graphs):
        yield "target", target + FILE_SEPARATOR + graph


def main(out: Path, folders: list[Path]) -> None:
    seeds = {seed for folder in folders for file in folder.rglob("*") for seed in seeds_of(file)}
    entry = {"path": "models/*", "require": "acc32", "targets": ["fp32", "t.json"], "headroom": 2,
             "leave_out": ["SVDF"], "input_range": ["0:255"]}
    seeds.add(("policy", json.dumps({"exclude": ["a"], "models": [entry, {"path": "**/a"}]}).encode()))
    vector = {"name": "v", "inputs": ["v/input-0.npy"], "scalars": [], "outputs": ["v/output-0.npy"]}
    header = b"{'descr': '|i1', 'fortran_order': False, 'shape': (1, 1, 2)}"
    kit = [json.dumps({"model_sha256": "@", "vectors": [vector]}).encode(),
           b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header + b"\x7f\5", b"\x1a\5"]
    seeds.add(("kit", FILE_SEPARATOR.join(kit)))
    for target, seed in seeds | set(seeds_of_audits(seeds)):
        if len(seed) <= LARGEST.get(target, LARGEST_OTHERWISE):
            (out / target).mkdir(parents=True, exist_ok=True)
            (out / target / hashlib.sha256(seed).hexdigest()[:16]).write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(folder) for folder in sys.argv[2:]])
