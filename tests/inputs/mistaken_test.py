"""A file or a word that is wrong by mistake gets exit 2, the cause and the way out."""

import gzip
import io
import json
import re
import pickle
import unittest
import zipfile
from typing import Any

from harness import FIXTURES, SETS, Case, canonical, relu_chain
from json_inputs import CERTIFICATES, INDEX, MEMBERS, OTHERS, prepared


def zipped(content: bytes, name: str = "set.json") -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr(name, content)
    return archive.getvalue()


LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"
FLOAT_TOSA = b"""// a comment
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tosa.abs %x : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
"""
WHAT_WE_READ = "reads only integer models: a quantised .tflite or .onnx file"
ITS_SOURCE = "Give it the quantised .tflite or .onnx model"

# The content, the cause and the way out.
WRONG_FILES = [
    (LFS_POINTER, "Git LFS pointer", "git lfs pull"),
    (b"", "empty", "again"),
    (zipped(b"{}"), "zip archive", "unzip"),
    (gzip.compress(b"{}"), "gzip archive", "gunzip"),
    (b"\n<!DOCTYPE html>\n<html><title>Sign in</title></html>", "HTML page", "fetch the raw file"),
    (b"GGUF\3\0\0\0", "GGUF model", WHAT_WE_READ),
    (FLOAT_TOSA, "floating-point TOSA", ITS_SOURCE),
]
RARER_WRONG_FILES = [
    (LFS_POINTER.replace(b"\n", b"\r\n"), "Git LFS pointer", "git lfs pull"),
    (LFS_POINTER.decode().encode("utf-16"), "Git LFS pointer", "git lfs pull"),
    (b"\xef\xbb\xbf \r\n", "empty", "again"),
    (zipped(b"", "archive/data.pkl"), "PyTorch model", "AI Edge Torch"),
    (pickle.dumps(0x1950A86A20F9469CFC6C, protocol=2), "PyTorch model", "AI Edge Torch"),
    (zipped(b"", "model.weights.h5"), "Keras model", "TFLiteConverter"),
    (b"\x89HDF\r\n\x1a\n\0\0", "Keras .h5 model", "TFLiteConverter"),
    (b"\x08\0\0\0\0\0\0\0" + b'{"w":{}}', "safetensors", "convert it to a .tflite file"),
    (b"404: Not Found", "error message", "fetch the raw file"),
    (b"\xfd7zXZ\0\0", "xz archive", "unxz"),
    (b"ML\xefR\x0dMLIR", "MLIR bytecode", ITS_SOURCE),
    (b"module {\n}\n", "MLIR text", ITS_SOURCE),
    (b"#loc = loc(unknown)\nmodule { func.func @f() }", "MLIR text", ITS_SOURCE),
    (b"\x10\0\0\0TOSA\0\0", "TOSA flatbuffer", ITS_SOURCE),
    (b'{"irVersion": "8", "graph": {}}', "ONNX model as JSON", WHAT_WE_READ),
    (b'{"version": {}, "regions": []}', "TOSA model as JSON", ITS_SOURCE),
    ('{"sets": []}'.encode("utf-32"), "UTF-32", "save it as UTF-8"),
    ('{"sets": []}'.encode("utf-16-le"), "no byte-order mark", "save it as UTF-8"),
    ('{"name": "é"}'.encode("latin-1"), "not valid UTF-8", "save the file as UTF-8"),
    (b"```json\n{}\n```\n", "code fence", "remove"),
]


def position(text: str, offset: int) -> str:
    lines = text[:offset].split("\n")
    return f"line {len(lines)}, column {len(lines[-1]) + 1}"


class WrongFile(Case):
    def test_in_place_of_each_json_file(self) -> None:
        for file, command, _ in prepared(self, MEMBERS + OTHERS + CERTIFICATES):
            for content, *words in WRONG_FILES:
                with self.subTest(f"{file}: {words[0]}"):
                    self.write(file, content)
                    # An input is told what an input is, and not how to convert a model.
                    self.refuses(command, file, *("numpy.save" if file == "in.json" and word in (WHAT_WE_READ, ITS_SOURCE) else word for word in words))

    def test_in_place_of_a_binary_member(self) -> None:
        for name, member in [("world_0", "T.whm"), ("wam1_0", "model.wam"), ("wmb1_0", "model.wmb")]:
            self.copy(SETS / name, name)
            for content, *words in WRONG_FILES:
                self.write(f"{name}/{member}", content)
                self.refuses(f"wai-certify {name}", member, *words)

    def test_in_place_of_vectors(self) -> None:
        for content, *words in WRONG_FILES:
            self.write("relu.jsonl", content)
            self.refuses("wai-certify conformance .", "relu.jsonl", *words)

    def test_as_the_model(self) -> None:
        for content, *words in WRONG_FILES + RARER_WRONG_FILES:
            with self.subTest(words[0]):
                self.write("model", content)
                self.assertEqual(self.refuses("wai-certify model", "model: ", *words).out, "")

    def test_a_folder_as_standard_input(self) -> None:
        self.refuses("wai-certify - < .", "standard input", "Is a directory")

    def test_a_json_file_that_is_cut_off(self) -> None:
        for file, command, _ in prepared(self, MEMBERS + OTHERS + CERTIFICATES):
            whole = (self.folder / file).read_bytes().rstrip()
            for length in (1, 9, len(whole) // 2, len(whole) - 1):
                with self.subTest(f"{file}: {length}"):
                    self.write(file, whole[:length])
                    self.refuses(command, file, "cut off")

    def test_a_binary_file_that_is_cut_off(self) -> None:
        self.copy(SETS / "wmb1_0")
        for file, whole, model in [("g.whg1", relu_chain(2), "g.whg1"),
                                   ("model.wmb", (SETS / "wmb1_0/model.wmb").read_bytes(), ".")]:
            for length in (2, 4, 31, len(whole) // 2, len(whole) - 1):
                with self.subTest(f"{file}: {length}"):
                    self.write(file, whole[:length])
                    self.refuses(f"wai-certify {model}", file, "cut off")

    def test_a_later_graph_version(self) -> None:
        for start, known in [(b"WHG2", "only known one is WHG1"), (b"WHG1\2", "known version is 1"),
                             (b"WHG1\1\2", "known version is 1")]:
            self.write("g.whg1", start + relu_chain()[len(start):])
            self.refuses("wai-certify g.whg1", known)

    def test_an_unknown_lowering(self) -> None:
        self.copy(FIXTURES / "example")
        self.change("set.json", lowering="int_synth/2")
        self.refuses("wai-certify .", "int_synth/2", "int_synth/1, whm1/1, wam1/1, wmb1/1, world/1")

    def test_a_certificate_where_a_model_belongs(self) -> None:
        self.copy(FIXTURES / "example")
        self.refuses("wai-certify cert.json", "it is a certificate", "wai-certify check")
        self.refuses("cp cert.json g.whg1 && wai-certify check .", "g.whg1", "it is a certificate")
        self.change("set.json", members={"int_synth.json": "cert.json"})
        self.refuses("wai-certify .", "cert.json", "it is a certificate")

    def test_something_else_where_a_model_belongs(self) -> None:
        for content, cause in [({"sets": []}, "it is an index"), ({"colour": "red"}, "JSON, but no model"),
                               ({"lowerings": "whg1/1"}, '"lowering"'), (b"\1\2\3\4\5", "the magic is not")]:
            self.write("m/file", content)
            self.refuses("wai-certify m/file", "m/file", cause)
        self.refuses("wai-certify m", "the folder holds no set.json")

    def test_a_model_where_a_certificate_belongs(self) -> None:
        self.copy(FIXTURES / "example")
        for model in (relu_chain(), self.load("set.json"), self.load("int_synth.json")):
            self.write("cert.json", model)
            self.refuses("wai-certify check .", "cert.json", "it is a model")
            self.refuses("wai-certify audit . --target acc32 --certificate cert.json", "no certificate")

    def test_a_later_certificate_version(self) -> None:
        self.copy(FIXTURES / "example")
        self.write("cert.json", canonical(self.load("cert.json") | {"certificate": "wai-ops/2 bounds"}))
        self.refuses("wai-certify check .", "wai-ops/2 bounds", "wai-ops/1 bounds")
        self.refuses("rm set.json int_synth.json; wai-certify check cert.json --no-model",
                     "wai-ops/2 bounds", "wai-ops/1 bounds")


class WrongJson(Case):
    def test_slips_of_syntax_are_placed(self) -> None:
        for file, command, _ in prepared(self, MEMBERS + OTHERS + CERTIFICATES):
            text = json.dumps(self.load(file), indent=1)
            for offset, slip, cause in [(0, "// by hand\n", "comment"), (3, "/* it's */", "comment"),
                                        (3, '# a 5" disk\n', "comment"),
                                        (len(text), "\n// the end", "comment"),
                                        (len(text) - 2, ",", "trailing comma")]:
                with self.subTest(f"{file}: {slip}"):
                    slipped = text[:offset] + slip + text[offset:]
                    self.write(file, slipped)
                    place = position(slipped, offset + slip.startswith("\n"))
                    self.refuses(command, file, place, cause, "remove it")

    def test_a_number_that_is_no_integer(self) -> None:
        for file, command, _ in prepared(self, MEMBERS):
            text = json.dumps(self.load(file), indent=1)
            numbers = list(re.finditer(r"(?<= )-?\d+(?=,?\n)", text))
            for number in (numbers[0], numbers[-1]):
                for written, way_out in [(number[0] + ".0", "no fraction"), ("1e0", "or exponent"),
                                         ("NaN", "an integer"), ("-Infinity", "an integer")]:
                    with self.subTest(f"{file}: {written}"):
                        self.write(file, text[:number.start()] + written + text[number.end():])
                        self.refuses(command, file, position(text, number.start()), way_out)

    def test_a_near_miss_in_a_set(self) -> None:
        for slip, meant in [("set_sha265", "set_sha256"), ("setSha256", "set_sha256"),
                            ("SET-SHA256", "set_sha256"), ("set_sha256 ", "set_sha256"),
                            ("sha256", "set_sha256"), ("set_hash", "set_sha256"), ("role", "roles"),
                            ("requires", "require"), ("required", "require")]:
            with self.subTest(slip):
                self.copy(FIXTURES / "example")
                self.change("set.json", **{slip: "x"})
                self.refuses("wai-certify .", f'did you mean "{meant}"', "line 1, column")

    def test_a_near_miss_in_an_index(self) -> None:
        for file, command, _ in prepared(self, [each for each in OTHERS if each.file == INDEX]):
            text = (self.folder / file).read_text()
            for meant, slip in [("set_sha256", "set_sha265"), ("roles", "Roles"), ("sets", "Sets")]:
                self.write(file, text.replace(f'"{meant}"', f'"{slip}"'))
                self.refuses(command, f'did you mean "{meant}"')

    def test_a_misspelt_member_that_is_required(self) -> None:
        text = (FIXTURES / "example/set.json").read_text()
        for meant in ("capability", "lowering", "members"):
            self.write("set.json", text.replace(meant, meant[:-1]))
            self.refuses("wai-certify .", f'did you mean "{meant}"')

    def test_any_unknown_member_of_a_target(self) -> None:
        self.write("g.whg1", relu_chain())
        targets: list[tuple[dict[str, Any], str]] = [
            ({"comment": 1}, "known here: name"), ({"limits": {"kernal": 1}}, "mean kernel?"),
            ({"modes": [{"acumulator": "s8"}]}, "mean accumulator?"),
            ({"modes": [{"partial": {"terms": 2, "range": "s8", "x": 1}}]}, "/modes/0/partial/x"),
            ({"modes": [{"requant": [{"shifts": [0, 1]}]}]}, "mean shift?"),
            ({"operators": {"unsuported": []}}, "mean unsupported?"),
            ({"name": "a", "members": []}, "unknown member"),
            ({"tensor": [0, 1.0]}, "no fraction")]
        for target, words in targets:
            self.write("acme.json", target)
            self.refuses("wai-certify audit g.whg1 --target acme.json", words, "line 1, column")

    def test_other_members_are_allowed(self) -> None:
        self.copy(FIXTURES / "example")
        self.change("set.json", **{"$schema": "x", "notes": "x", "licence": "x", "date": "x"})
        self.expect(0, "wai-certify .")

    def test_a_single_backslash_in_a_path(self) -> None:
        text = (FIXTURES / "example/set.json").read_text()
        for path in (r"weights\int_synth.json", r"weights\new.json"):
            self.write("set.json", text.replace(': "int_synth.json"', f': "{path}"'))
            self.refuses("wai-certify .", "backslash", "\\\\")


class WrongWord(Case):
    def test_the_nearest_right_one_is_named(self) -> None:
        for words, meant in [("set.json --requier acc32", "--require"),
                             ("set.json --emit-graph out", "--emit-graphs"),
                             ("set.json -require acc32", "--require"),
                             ("set.json --require ac32", "acc32"), ("certfy set.json", "certify"),
                             ("chekc .", "check"), ("check . --updat", "--update"),
                             ("check . --format sarrif", "sarif"),
                             ("audit g.whg1 --target tosa_int8", "tosa-int8"),
                             ("targets ethos-55", "ethos-u55")]:
            with self.subTest(words):
                self.refuses(f"wai-certify {words}", f"did you mean {meant}?")


if __name__ == "__main__":
    unittest.main()
