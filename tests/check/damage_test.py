"""No damage hides a model, no setting is ignored in silence, and --update mends what a team leaves."""

import fcntl
import json
import os
import re
import unittest

from gate_case import INDEX, GateCase, layer
from harness import SETS, graph_set, relu_chain, sha256, unless_sanitized

LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"


def conflict(ours: str, theirs: str) -> str:
    return f"<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> other\n"


class Damage(GateCase):
    def setUp(self) -> None:
        super().setUp()
        self.add_chain("good/a", 1)

    def test_an_index_that_cannot_be_read(self) -> None:
        self.train("m/wide", 36)
        entry = self.load("m/wide/set.json") | {"members": {"int_synth.json": "wide/int_synth.json"}}
        (self.folder / "m/wide/set.json").unlink()
        text = json.dumps({"require": "acc32", "sets": [entry]}, indent=1)
        self.write("m/index.json", text)
        self.assertEqual(self.rules("fails"), ["profile"])
        cuts = [text[:length] for length in range(0, len(text), 7)]
        for content in [*cuts, LFS, "\0" * 99, conflict(text, text), '{"sets": {}}', '{"sets": [{}]}']:
            with self.subTest(content):
                self.write("m/index.json", content)
                self.assertEqual([one["file"] for one in self.faults("error", ".")], ["m/index.json"])
        self.write("m/index.json", text.replace(' "sets"', "=======\n"))
        self.refuses("wai-certify check .", "line 3", "conflict markers")
        self.move("m/index.json", "m/sets.json")
        self.refuses("wai-certify check .", "sets.json", "conflict markers")

    def test_a_file_with_a_members_name(self) -> None:
        whole = {"int_synth.json": SETS / "int_synth_acc32/int_synth.json", "x.whm": SETS / "whm1_0/h_s.whm",
                 "x.wam": SETS / "wam1_0/model.wam", "x.wmb": SETS / "wmb1_0/model.wmb"}
        for name, source in whole.items():
            self.write(f"m/{name}", source.read_bytes())
            self.assertEqual(self.rules("fails" if name.endswith("json") else "undetermined"), ["missing-certificate"])
            for content in ("", LFS, "{}", "text", source.read_bytes()[:3], source.read_bytes()[:60]):
                with self.subTest(name=name, content=content):
                    self.write(f"m/{name}", content)
                    self.assertEqual([one["file"] for one in self.faults("error", ".")], [f"m/{name}"])
            (self.folder / "m" / name).unlink()

    def test_a_certificate_by_its_place_or_its_first_words(self) -> None:
        for name, content in [("ops-conformance/certificates/x.json", ""), ("x.json", self.read("good/a.cert.json")[:90])]:
            self.write(name, content)
            self.assertEqual([one["file"] for one in self.faults("error", ".")], [name])
            (self.folder / name).unlink()

    def test_a_link_that_leads_nowhere(self) -> None:
        (self.folder / "good/store").symlink_to("../unmounted")
        self.assertEqual([one["file"] for one in self.faults("undetermined", ".")], ["good/store"])
        self.report("holds", ". --exclude store")
        self.write(".gitignore", "store\n")
        self.report("undetermined", ".")
        self.git("init -q")
        self.report("holds", ".")

    @unittest.skipIf(os.geteuid() == 0, "root can list any folder")
    def test_a_folder_that_cannot_be_listed(self) -> None:
        (self.folder / "locked").mkdir(mode=0)
        self.addCleanup((self.folder / "locked").chmod, 0o700)
        self.assertEqual([one["file"] for one in self.faults("undetermined", ".")], ["locked"])
        self.write(".gitignore", "locked/\n")
        self.git("init -q")
        self.report("holds", ".")

    def test_another_tools_file_stops_no_update_and_its_advice_works(self) -> None:
        self.train("m", 20)
        for name, content in [("set.json", {"tool": 1}), ("[web]/set.json", "// mine\n{}"), ("index.json", ""), ("tls/cert.json", "{}")]:
            with self.subTest(name):
                self.write(name, content)
                self.add_chain("new/b", 2, None)
                (finding,) = self.faults("error", ". --update")
                self.assertIn('"exclude" in wai-certify.json', finding["remedy"])
                self.expect(0, f"wai-certify check . {re.search('(--exclude .*?),', finding['remedy'])[1]}", "3 sets")
                for file in (name, "new/b.cert.json"):
                    (self.folder / file).unlink()

    def test_ignored_members_get_a_note_from_every_command(self) -> None:
        slips = {"shfit": 3, "Relu": True, "dilation": 2, "multiplier": 5, "comment": "x"}
        self.write_synth("m", layer(1, **slips), layer(1, shfit=1), target="cmsis-nn", headroom=2, author="x")
        self.write("in.json", {"inputs": [{"shape": [1, 1, 1], "data": [1]}]})
        for command in ("m -o m/cert.json", "check m", "check m --format github", "explain m", "audit m --target acc32",
                        "run m --input in.json", "diff m/cert.json m"):
            with self.subTest(command):
                result = self.expect(0, f"wai-certify {command}", "decoder ignores it as well", "with shift 0", "without a relu")
                noted = re.findall(r"(\S+) is ignored", result.out + result.err)
                self.assertCountEqual(noted, ["/target", "/headroom", *(f"/layers/0/{key}" for key in slips if key != "comment")])
        self.add_index()
        self.change(INDEX, requires="acc32")
        self.expect(0, f"wai-certify check {INDEX}", '/requires is ignored', 'Did you mean "require"?')

    def test_the_sha256sum_listing_is_that_of_sha256sum(self) -> None:
        names = ["a\\b.whg1", "c.whg1"]
        for name in names:
            self.write(f"m/{name}", relu_chain())
        self.write("m/set.json", graph_set(dict.fromkeys(names, "c.whg1")))
        printed = self.expect(0, "cd m && sha256sum *.whg1").out
        self.expect(0, "wai-certify m --listing sha256sum -o m/cert.json && rm m/a*")
        self.assertEqual(self.load("m/cert.json")["set_sha256"], sha256(printed.encode()))
        self.report("holds", "m")
        # Release 0.1.0 escaped nothing.
        unescaped = sha256("".join(f"{sha256(relu_chain())}  {name}\n" for name in names).encode())
        self.replace("m/cert.json", sha256(printed.encode()), unescaped)
        self.report("holds", "m")


class Team(GateCase):
    def test_a_certificate_follows_its_model(self) -> None:
        self.add_chain("m/a", 1)
        self.add_chain("m/other", 2)
        for old, new in [("m/a", "m/b"), ("m/b", "n/b"), ("n/b", "n/v2/b")]:
            self.move(f"{old}.whg1", f"{new}.whg1")
            self.expect(0, "wai-certify check . --update", f"renamed {old}.cert.json to {new}.cert.json")
            self.assertEqual(set(self.files()), {f"{name}.{end}" for name in (new, "m/other") for end in ("whg1", "cert.json")})

    def test_a_name_that_was_chosen_stays(self) -> None:
        self.add_set("s", "int_synth_acc32", "expected.cert.json")
        self.add_chain("m/a", 1, "certificates/a.cert.json")
        self.add_chain("n/b", 2, "n/cert.json")
        self.add_chain("o/c", 3, "o/named.cert.json")
        before = self.files()
        self.report("holds", "s m n certificates o/named.cert.json --update")
        self.assertEqual(self.files(), before)
        self.write("p/copy.whg1", self.read("o/c.whg1"))
        self.move("o/named.cert.json", "o/c.cert.json")
        self.report("holds", "o p --exclude c.whg1 --update")
        self.assertIn("o/c.cert.json", self.files())

    def test_a_conflict_in_a_certificate(self) -> None:
        self.add_index()
        self.train("m", 20)
        old = self.read("m/cert.json").decode()
        self.train("m", 36)
        true = self.files()
        for name in ("m/cert.json", INDEX.replace("index", "wmb1_0")):
            self.write(name, conflict(true[name].decode(), old))
            self.refuses("wai-certify check .", name, "line 1", "conflict markers", "wai-certify check . --update")
            report = self.report("holds", ". --update")
            self.assertEqual(self.files(), true)
        self.write("m/cert.json", conflict(true["m/cert.json"].decode(), old))
        report = self.report("holds", "m --update")
        self.assertTrue(report["headline"].startswith("the verdict got worse: m/set.json no longer meets acc32"))
        self.move("m/cert.json", "m/x.cert.json")
        self.write("m/x.cert.json", conflict(old, old))
        self.refuses_and_changes_nothing("wai-certify check m --update", "conflict markers")

    @unless_sanitized
    def test_a_file_that_is_not_ours_is_not_parsed(self) -> None:
        self.add_chain("m/a", 1)
        # Parsing its 16 million numbers would take more than 400 MB.
        self.write("m/labels.json", '{"title": "Caf\\u00e9", "members": [' + "0," * 16_000_000 + "0]}")
        self.expect(0, "ulimit -v 300000; wai-certify check m")

    def test_what_a_killed_update_left(self) -> None:
        self.add_chain("m/a", 1)
        for name in ("m/.wai-certify-12-0a1b", "m/.wai-certify-13-0a1b", "m/.wai-certify-version"):
            self.write(name, self.read("m/a.cert.json"))
        self.report("holds", ".")
        with (self.folder / "m/.wai-certify-13-0a1b").open() as in_use:
            fcntl.flock(in_use, fcntl.LOCK_EX)
            self.expect(0, "wai-certify check . --update", "removed m/.wai-certify-12-0a1b")
        self.assertEqual(set(self.files("m")), {"a.whg1", "a.cert.json", ".wai-certify-13-0a1b", ".wai-certify-version"})


if __name__ == "__main__":
    unittest.main()
