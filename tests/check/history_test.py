"""check --base, in real Git repositories."""

import shutil
import unittest

from gate_case import GIT, GateCase, layer
from harness import FIXTURES


class History(GateCase):
    def setUp(self) -> None:
        super().setUp()
        self.git("init -q -b main")

    def review(self, outcome: str, *words: str, arguments: str = ".") -> list[dict]:
        """The headline has the words."""
        report = self.report(outcome, f"{arguments} --base main")
        for word in words:
            self.assertIn(word, report["headline"])
        return report["findings"]

    def loosenings(self, outcome: str = "holds") -> list[str]:
        return [one["message"].partition("main: ")[2] for one in self.review(outcome) if one["rule"] == "policy-loosened"]

    def retrain(self, folder: str, bits: int, status: int = 0) -> None:
        self.write_synth(folder, layer(2 ** (bits - 8)))
        self.expect(status, "wai-certify check . --update")

    def test_the_life_of_a_repository(self) -> None:
        self.write_synth("models/decoder", layer(2**21))
        self.write_synth("models/spare", layer(1), layer(1))
        self.commit()
        self.expect(0, "wai-certify init")
        self.review("holds", "2 models changed")
        self.commit()
        self.review("holds", "no model changed")

        self.retrain("models/decoder", 31)
        self.review("holds", "models/decoder/set.json still meets acc32", "grew from 29 to 31 bits")
        self.commit()

        self.retrain("models/decoder", 33, status=1)
        self.review("fails", "lost acc32: node 0 (conv_transpose) grew from 31 to 33 bits")
        self.review("fails", "lost acc32", arguments=". --no-policy")
        self.policy({"path": "models/decoder"}, {"path": "models/spare", "require": "acc32"})
        self.review("fails", "lost acc32", "loosened in 1 place")
        self.policy({"path": "models/decoder", "require": "acc64"}, {"path": "models/spare", "require": "acc32"})
        self.review("holds", "lost acc32", "signed off by wai-certify.json", "loosened in 1 place")
        self.commit()

        self.git("mv models/spare models/encoder")
        self.review("fails", '"models/spare" matches no model')
        self.replace("wai-certify.json", "spare", "encoder")
        self.review("holds", "models/encoder/set.json moved")
        self.assertEqual(self.loosenings(), [])
        self.commit()

        self.git("switch -q -c topic")
        self.retrain("models/decoder", 34)
        self.commit()
        self.git("switch -q main")
        self.retrain("models/decoder", 35)
        self.commit()
        self.git("switch -q topic", "merge main", status=1)
        self.git("checkout --ours models/decoder/int_synth.json")
        self.review("error", "models/decoder/set.json", "conflict markers")
        self.expect(0, "wai-certify check . --update", "rewrote models/decoder/cert.json")
        self.review("holds", "still meets acc64 but not acc32", "1 node narrower")
        self.commit()
        self.git("switch -q main", "merge -q topic")

        self.git("clone -q -c core.autocrlf=true . .windows")
        self.assertIn(b"\r\n", self.read(".windows/wai-certify.json"))
        self.review("holds", "no model changed", arguments=".windows")
        shutil.rmtree(self.folder / ".windows")

        self.git("rm -q -r models/encoder")
        self.review("fails", '"models/encoder" matches no model')
        self.policy({"path": "models/decoder", "require": "acc64"})
        self.review("holds", "models/encoder/cert.json removed", "loosened in 1 place")
        for name in ("text", "json", "github", "sarif", "junit", "markdown", "html"):
            self.expect(0, f"wai-certify check . --base main --format {name}", "the policy asks less than at main", "no longer checked")
        self.expect(0, "wai-certify check . --base main --format markdown", "| models/encoder/cert.json | acc32 | - | removed |")

    def test_a_loss_is_followed_through_a_move(self) -> None:
        self.train("a/m", 30)
        self.add_chain("other", 3)
        self.commit()
        for folder, layers, name in [("a/n", 1, "cert.json"), ("b/m", 2, "cert.json"), ("a/m", 2, "any.json")]:
            with self.subTest(folder):
                shutil.rmtree(self.folder / "a")
                self.write_synth(folder, *[layer(2**26)] * layers)
                self.expect(0, f"wai-certify {folder} -o {folder}/{name}")
                self.review("fails", "lost acc32")
                self.review("fails", "lost acc32", arguments=f"{folder}/set.json")
                self.git("reset -q --hard", "clean -q -f -d")

    def test_where_a_move_can_be_read_in_two_ways(self) -> None:
        self.train("x/a/m", 34)
        self.train("x/b/m", 30)
        self.commit()
        self.git("mv x y")
        self.retrain("y/a/m", 35)
        self.retrain("y/b/m", 31)
        self.review("holds", "2 models changed")
        self.commit()
        self.git("rm -q -r y/b")
        self.train("first", 20)
        self.train("second", 36)
        self.review("fails", "second/set.json: lost acc32")
        self.review("holds", arguments=". --exclude b")

    def test_a_member_that_moves_out_of_its_entry(self) -> None:
        self.train("m/a", 20)
        self.train("m/b", 21)
        self.policy({"path": "m/*/int_synth.json", "headroom": 4})
        self.commit()
        self.git("mv m/b b")
        self.assertEqual(self.loosenings(), ['b/int_synth.json has moved out of the entry "m/*/int_synth.json"'])

    def test_links_are_followed_as_they_were(self) -> None:
        self.train(".store/1", 30)
        self.train(".store/2", 34)
        self.write(".store/strict", {"models": [{"path": "current"}]})
        self.write(".store/lax", {})
        self.expect(0, "ln -s .store/1 current && ln -s .store/strict wai-certify.json")
        self.commit()
        self.expect(0, "ln -sfn .store/2 current && ln -sf .store/lax wai-certify.json")
        self.review("fails", "lost acc32", "loosened in 1 place")

    def test_a_foreign_model_that_stays_without_its_certificate(self) -> None:
        self.add_chain("other", 1)
        self.write("a.tflite", (FIXTURES / "tflite/verdicts/sum-fits.tflite").read_bytes())
        self.expect(0, "wai-certify a.tflite -o a.cert.json")
        self.commit()
        self.write("a.cert.json", b"<<<<<<< HEAD\n" + self.read("a.cert.json"))
        self.expect(0, "wai-certify check . --update", "rewrote a.cert.json")
        self.git("rm -q a.cert.json")
        self.review("holds", "a.cert.json removed")
        self.write("a.tflite", (FIXTURES / "tflite/verdicts/sum-overflows.tflite").read_bytes())
        self.review("fails", "a.tflite: lost acc32")

    def test_only_certificates_are_read_and_only_the_paths_judged(self) -> None:
        self.train("a", 30)
        self.train("b", 20)
        self.commit()
        self.retrain("a", 34)
        self.git("rm -q -r b")
        self.expect(0, "for f in a/int_synth.json b/int_synth.json; do rm .git/objects/$(git rev-parse main:$f | sed 's,..,&/,'); done")
        self.assertEqual({one["rule"] for one in self.review("fails")} & {"profile-lost", "removed"}, {"profile-lost", "removed"})
        self.assertNotIn("removed", [one["rule"] for one in self.review("fails", arguments="a")])
        self.expect(1, "cd a && wai-certify check . --base main", "set.json: lost acc32")

    def test_an_old_certificate_that_cannot_be_read(self) -> None:
        self.train("m", 30)
        self.write("m/cert.json", "<<<<<<< HEAD\n")
        self.commit()
        self.train("m", 30)
        self.review("holds")
        self.train("m", 34)
        self.review("undetermined", "cannot be read")
        self.policy({"path": "m", "require": "acc64"})
        self.review("holds", "signed off")

    def test_each_way_to_ask_less(self) -> None:
        self.train("models/a", 20)
        self.add_chain("other", 1)
        entry = {"path": "models/*", "require": "acc32", "targets": ["acc32", "acc64"], "headroom": 2, "input_range": ["0:9"]}
        self.policy(entry, exclude=["x"])
        self.commit()
        for change, expected in [
            ({"require": "acc64"}, "require was lowered from acc32 to acc64"),
            ({"targets": ["acc32"]}, "the target acc64 with a headroom of 2 has gone"),
            ({"headroom": 1}, "headroom was lowered from 2 to 1"),
            ({"input_range": ["0:8"]}, "the input_range 0:8 is new or narrower"),
            ({"leave_out": ["SVDF"]}, "SVDF was added to leave_out"),
        ]:
            self.policy(entry | change, exclude=["x"])
            self.assertEqual(self.loosenings(), [f'for "models/*", {expected}'])
        for entries in ([entry | {"headroom": 3, "input_range": ["-1:9"]}], [entry | {"path": "models/a/set.json"}],
                        [entry | {"targets": ["acc32"]}, entry | {"targets": ["acc64"]}]):
            self.policy(*entries)
            self.assertEqual(self.loosenings(), [])
        self.policy(entry, exclude=["x", "y"])
        self.assertEqual(self.loosenings(), ['"y" was added to exclude'])
        self.policy(entry)
        self.train("models/new", 21)
        self.git("mv models/a a")
        self.assertEqual(self.loosenings(), ['a/set.json has moved out of the entry "models/*"'])
        self.git("reset -q --hard", "clean -q -f -d")
        self.policy({"path": "models/a", "leave_out": ["SVDF"]}, {"path": "other.whg1"})
        self.commit()
        self.policy({"path": "models/a", "leave_out": ["SVDF"]}, {"path": "*.whg1", "leave_out": ["SVDF"]})
        self.assertEqual(self.loosenings(), ['for "*.whg1", SVDF was added to leave_out'])
        self.git("reset -q --hard HEAD~1")
        self.git("reset -q --hard", "rm -q wai-certify.json")
        self.assertEqual(self.loosenings(), ['the entry "models/*" has gone'])

    def test_a_range_that_only_another_target_had(self) -> None:
        self.train("m", 20)
        whole, narrowed = {"path": "m", "targets": ["acc32"]}, {"path": "m", "targets": ["acc64"], "input_range": ["0:9"]}
        self.policy(whole, narrowed)
        self.commit()
        self.policy(narrowed | whole, narrowed)
        self.assertEqual(self.loosenings(), ['for "m", the input_range 0:9 is new or narrower'])
        self.policy(whole, narrowed, exclude=["x" * 400])
        self.assertEqual(self.loosenings(), ['"' + "x" * 299 + "…"])

    def test_headroom_that_is_left_only_on_a_narrower_range(self) -> None:
        self.train("m", 20)
        entry = {"path": "m", "targets": ["acc32"], "headroom": 2}
        self.policy(entry)
        self.commit()
        narrowed, lowered = entry | {"input_range": ["0:9"]}, entry | {"headroom": 1}
        for entries in ([narrowed, lowered], [lowered, narrowed]):
            self.policy(*entries)
            self.assertEqual(self.loosenings(), ['for "m", headroom was lowered from 2 to 1', 'for "m", the input_range 0:9 is new or narrower'])

    def test_a_changed_target_file(self) -> None:
        self.train("m", 30)
        self.write("acme.json", '{"profile": "acc32"}\n')
        self.policy({"path": "m", "targets": ["acme.json"]})
        self.commit()
        self.write("acme.json", b'{"profile": "acc32"}\r\n')
        self.assertNotIn("target file", self.report("holds", ". --base main")["headline"])
        self.write("acme.json", '{"profile": "acc64"}\n')
        self.review("holds", "1 target file changed")
        self.expect(0, "wai-certify check . --base main --format github", "file=acme.json", "may ask less")

    def test_a_base_that_cannot_be_had(self) -> None:
        self.train("m", 20)
        self.commit()
        self.commit()
        before = self.files()
        for revision in ("absent", "--git-dir=x", "-h", "'$(touch x)'", "'main; touch x'", "main:m"):
            self.assertEqual(self.rules("error", f". --base={revision}"), ["base"])
        self.assertEqual(self.files(), before)
        self.refuses("program=$(command -v wai-certify); PATH=/none $program check . --base main", "git cannot be run")
        advice = self.refuses(f"{GIT} clone -q --depth 1 file://$PWD .shallow && wai-certify check .shallow --base HEAD~1", "shallow").out
        self.expect(0, f"cd .shallow && {advice.split('`')[-4]} && wai-certify check . --base HEAD~1")
        shutil.rmtree(self.folder / ".git")
        self.refuses("wai-certify check m --base main", "no Git repository")


if __name__ == "__main__":
    unittest.main()
