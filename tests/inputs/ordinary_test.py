"""Files that Windows, Git and editors have been at give the result of the clean file."""

import json
import unittest
from collections.abc import Iterator
from typing import Any

from harness import FIXTURES, SETS, Case, canonical, relu_chain, set_digest, sha256
from json_inputs import CONFORMANCE, MEMBERS, OTHERS, prepared

EXAMPLE_CERTIFICATE = (FIXTURES / "example" / "cert.json").read_text()


def with_keys_reversed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: with_keys_reversed(value[key]) for key in reversed(value)}
    return [with_keys_reversed(item) for item in value] if isinstance(value, list) else value


def with_keys_escaped(value: Any) -> str:
    if isinstance(value, dict):
        escaped = ("".join(f"\\u{ord(letter):04x}" for letter in key) for key in value)
        members = (f'"{key}":{with_keys_escaped(item)}' for key, item in zip(escaped, value.values()))
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(with_keys_escaped, value)) + "]"
    return json.dumps(value).replace("/", "\\/")


def rewritings(document: Any) -> Iterator[tuple[str, bytes]]:
    text = json.dumps(document, indent=1, ensure_ascii=False) + "\n"
    windows = text.replace("\n", "\r\n")
    yield "byte-order mark", text.encode("utf-8-sig")
    yield "UTF-16 LE, CRLF", ("\ufeff" + windows).encode("utf-16-le")
    yield "UTF-16 BE", ("\ufeff" + text).encode("utf-16-be")
    yield "CRLF", windows.encode()
    yield "layout", ("\n" * 5000 + json.dumps(document, separators=("\t, ", " :\r")) + " \n\n").encode()
    yield "key order", json.dumps(with_keys_reversed(document)).encode()
    yield "escaped keys", with_keys_escaped(document).encode()


class Rewritten(Case):
    def test_a_member_changes_only_the_digest(self) -> None:
        for file, command, _ in prepared(self, MEMBERS):
            expected = json.loads(next(self.folder.glob("*cert.json")).read_bytes())
            paths = self.load("set.json")["members"]
            for name, content in rewritings(self.load(file)):
                with self.subTest(f"{file}: {name}"):
                    self.write(file, content)
                    members = {member: (self.folder / paths[member]).read_bytes() for member in paths}
                    expected["set_sha256"] = set_digest(members)
                    self.assertEqual(self.expect(0, command).out, canonical(expected))

    def test_any_other_file_changes_nothing(self) -> None:
        for file, command, _ in prepared(self, OTHERS):
            clean = self.expect(0, command)
            for name, content in rewritings(self.load(file)):
                with self.subTest(f"{file}: {name}"):
                    self.write(file, content)
                    self.assertEqual(self.shell(command), clean)

    def test_a_certificate_fails_only_for_its_layout(self) -> None:
        self.copy(FIXTURES / "example")
        for name, content in rewritings(self.load("cert.json")):
            with self.subTest(name):
                self.write("cert.json", content)
                report = json.loads(self.expect(1, "wai-certify check . --format json").out)
                self.assertEqual([finding["rule"] for finding in report["findings"]
                                  if finding["outcome"] != "holds"], ["certificate-layout"])

    def test_vectors_still_run_and_only_their_form_fails(self) -> None:
        text = (CONFORMANCE / "vectors/relu.jsonl").read_text()
        for content, cause in [(text.encode("utf-8-sig"), "byte-order mark"),
                               (text.encode("utf-16"), "byte-order mark"),
                               (text.replace("\n", "\r\n"), "CR LF")]:
            self.write("relu.jsonl", content)
            self.expect(1, "wai-certify conformance relu.jsonl", "6 of 6 vectors passed", cause)

    def test_minus_zero_is_zero(self) -> None:
        self.write("g.whg1", relu_chain())
        self.write("acme.json", '{"tensor": [-0, 127], "operators": {"supported": ["relu"]}}')
        self.expect(1, "wai-certify audit g.whg1 --target acme.json", "[0, 127]")

    def test_c_as_a_number(self) -> None:
        self.copy(SETS / "world_0")
        self.change("set.json", c=2)
        self.assertEqual(self.expect(0, "wai-certify .").out,
                         (self.folder / "expected.cert.json").read_text())


class Example(Case):
    def setUp(self) -> None:
        super().setUp()
        self.copy(FIXTURES / "example", "model")

    def certifies(self, line: str) -> None:
        self.assertEqual(self.expect(0, line).out, EXAMPLE_CERTIFICATE, line)

    def test_the_check_finds_its_way_too(self) -> None:
        self.move_member("größe 1/w.json", "größe 1\\w.json")
        for line in ("wai-certify check model", "cd 'model/größe 1' && wai-certify check ..",
                     "ln -s model 'mön lien' && LC_ALL=C wai-certify check 'mön lien'",
                     "mkdir far && ln -s ../model/cert.json far && wai-certify check far/cert.json",
                     "wai-certify check <(cat model/cert.json) --set model",
                     "wai-certify -q model | wai-certify check - --set model",
                     "cd model && wai-certify check cert.json --set <(cat set.json)"):
            self.expect(0, line, "1 set and 1 graph")

    def move_member(self, to: str, named: str) -> None:
        self.write(f"model/{to}", (self.folder / "model/int_synth.json").read_bytes())
        (self.folder / "model/int_synth.json").unlink()
        manifest = self.load("model/set.json") | {"members": {"int_synth.json": named}}
        self.write("model/set.json", canonical(manifest))

    def test_a_digest_in_upper_case(self) -> None:
        digest = sha256((self.folder / "model/int_synth.json").read_bytes())
        self.change("model/set.json", set_sha256=digest.upper())
        self.certifies("wai-certify model")

    def test_backslashes_in_a_path(self) -> None:
        self.move_member("weights/new/w.json", ".\\weights\\new\\w.json")
        self.certifies("wai-certify model")

    def test_spaces_and_other_letters_in_any_locale(self) -> None:
        self.move_member("größe 1/重み 🙂.json", "größe 1/重み 🙂.json")
        (self.folder / "model").rename(self.folder / "mön modèle")
        for locale in ("C", "C.UTF-8", "tr_TR.UTF-8", "de_DE.ISO-8859-1", "no such locale"):
            self.certifies(f"env LC_ALL='{locale}' wai-certify 'mön modèle/set.json'")
        self.write("mön modèle/set.json", canonical(self.load("mön modèle/set.json")).encode("utf-16"))
        self.certifies("wai-certify 'mön modèle'")

    def test_a_folder_whose_name_is_not_utf8(self) -> None:
        self.certifies(r"mv model $'mod\xe8le' && wai-certify $'mod\xe8le'")

    def test_any_working_folder(self) -> None:
        self.certifies(f"cd / && wai-certify {self.folder}/model/set.json")
        self.certifies("cd model && wai-certify set.json")
        self.certifies("mkdir model/below && cd model/below && wai-certify ..")
        self.certifies(f"mkdir gone && cd gone && rmdir ../gone && wai-certify {self.folder}/model")

    def test_links(self) -> None:
        self.certifies("ln -s model folder && wai-certify folder")
        self.certifies("ln -s model/set.json latest.json && wai-certify latest.json")
        self.certifies("mv model/int_synth.json blob1 && ln -s ../blob1 model/int_synth.json && "
                       "wai-certify model --root .")
        # A download cache keeps the content elsewhere, under other names.
        self.certifies("mv model/set.json blob2 && ln -s ../blob2 model/set.json && "
                       "wai-certify model --root .")

    def test_pipes(self) -> None:
        self.certifies("cd model && cat set.json | wai-certify -")
        self.certifies("cd model && wai-certify <(cat set.json)")
        self.certifies("cd model && wai-certify /dev/stdin < set.json")
        self.certifies("cat model/int_synth.json | wai-certify /dev/stdin")
        self.certifies("mkfifo pipe; cat model/int_synth.json > pipe & wai-certify pipe")
        self.certifies("wai-certify model -o >(cat); wait $!")


class ChangedInTransit(Case):
    """The digest is of the bytes, so the claim fails; but the message has the reason."""

    def test_a_claim_that_other_line_ends_would_meet(self) -> None:
        self.copy(FIXTURES / "example")
        unix = (self.folder / "int_synth.json").read_bytes()
        windows = unix.replace(b"\n", b"\r\n")
        mark = "\ufeff".encode()
        for claimed, stored, hint in [(unix, windows, "line ends"), (windows, unix, "line ends"),
                                      (unix, mark + unix, "byte-order mark"),
                                      (unix, mark + windows, "byte-order mark")]:
            self.write("int_synth.json", stored)
            self.change("set.json", set_sha256=sha256(claimed))
            self.expect(1, "wai-certify .", hint)
            self.expect(1, "wai-certify check .", hint)

    def test_a_certificate_that_they_would_meet(self) -> None:
        self.copy(FIXTURES / "example")
        text = (self.folder / "int_synth.json").read_text()
        self.write("int_synth.json", text.replace("\n", "\r\n"))
        self.expect(1, "wai-certify check .", "line ends")
        self.write("int_synth.json", text.replace("\n", " \r\n"))
        self.assertNotIn("line ends", self.expect(1, "wai-certify check .").out)


if __name__ == "__main__":
    unittest.main()
