"""What the tests of foreign models share."""

import ast
import json
import math
import shlex
import struct
from pathlib import Path

from harness import Case, sha256

STATUS = {"holds": 0, "fails": 1, "error": 2, "undetermined": 3}


def numbers(tensor):
    return {"shape": list(map(int, tensor["shape"])), "data": list(map(int, tensor["data"]))}


def read_npy(file: Path):
    """Its element type, its shape and its elements."""
    content = file.read_bytes()
    end = 10 + int.from_bytes(content[8:10], "little")
    header = ast.literal_eval(content[10:end].decode())
    code = {"|i1": "b", "|u1": "B", "<i2": "h", "<u2": "H", "<i4": "i", "<i8": "q", "<f4": "f"}[header["descr"]]
    data = struct.unpack(f"<{math.prod(header['shape'])}{code}", content[end:])
    return header["descr"], list(header["shape"]), list(data)


def interval(figure):
    return [int(figure["lo"]), int(figure["hi"])]


class ForeignCase(Case):
    def run_program(self, *words):
        return self.shell(shlex.join(["wai-certify", *map(str, words)]))

    def report(self, *words, status=0):
        result = self.run_program(*words, "--format", "json")
        self.assertEqual(result.status, status, result.err + result.out[:600])
        return json.loads(result.out)

    def run_model(self, model, decodes, *flags):
        """A line for each decode, which is a list of tensors."""
        self.write("input.json", [{"inputs": inputs} for inputs in decodes])
        result = self.run_program("run", model, "--input", "input.json", *flags)
        self.assertEqual(result.status, 0, result.err)
        return [json.loads(line) for line in result.out.splitlines()]

    def assert_pinned_certificates(self, table: Path, models: Path, at_least: int):
        """Each row of the table has a model's path and the digest of its certificate."""
        rows = [line.split("\t") for line in table.read_text().splitlines()[1:]]
        present = [(model, digest) for model, digest in rows if (models / model).is_file()]
        self.assertGreaterEqual(len(present), at_least)
        for model, digest in present:
            with self.subTest(model):
                self.assertEqual(sha256(self.run_program(models / model).out.encode()), digest)

    def emitted_graph(self, model, *flags):
        """The certificate, and the file of its graph."""
        result = self.run_program(model, "--emit-graphs", "graphs", *flags)
        self.assertEqual(result.status, 0, result.err)
        certificate = json.loads(result.out)
        name = certificate["graphs"][0]["name"]
        return certificate, self.folder / "graphs" / certificate["set_sha256"] / f"{name}.whg1"
