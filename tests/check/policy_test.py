"""wai-certify.json, and `init`, which writes the first one."""

import json
import shutil
import unittest

from gate_case import INDEX, GateCase, layer
from harness import FIXTURES, relu_chain

TFLITE = FIXTURES / "tflite/example.tflite"
SUMS_OF_24_BITS = {"operators": "software", "modes": [{"activation": "s8", "weight": "s32", "accumulator": "s24"}]}


class Policy(GateCase):
    def setUp(self) -> None:
        super().setUp()
        self.git("init -q")
        self.train("models/narrow", 30)
        self.train("models/wide", 36)

    def test_no_second_name_hides_a_model_from_its_entry(self) -> None:
        self.expect(0, "ln -s wide models/prod-b && ln -s narrow models/prod-a && ln -s .. models/wide/up")
        self.policy({"path": "**/prod-*/set.json", "require": "acc32"})
        self.assertEqual(self.rules("fails"), ["profile"])
        self.expect(0, "mkdir fw && ln models/wide/int_synth.json fw/a.json && ln -s ../models/narrow/int_synth.json fw/b.json")
        self.policy({"path": "fw/*.json", "require": "acc32"})
        self.assertEqual(self.rules("fails"), ["profile"])
        self.train("models/.build", 36)
        self.policy({"path": "*/.build", "require": "acc32"})
        self.assertEqual(self.rules("fails"), ["profile"])

    def test_the_strictest_requirement_counts(self) -> None:
        self.policy({"path": "models/wide", "require": "acc64"})
        self.assertEqual(self.rules("fails", ". --require acc32"), ["profile"])
        self.change("models/wide/set.json", require="acc32")
        self.assertEqual(self.rules("fails"), ["profile"])

    def test_a_missed_profile_names_the_entry_that_requires_it(self) -> None:
        self.policy({"path": "models/wide", "require": "acc64"}, {"path": "models/*", "require": "acc32"})
        line = self.read("wai-certify.json").decode().splitlines().index('   "path": "models/*",') + 1
        blaming = [one["message"] for one in self.report("fails", ".")["findings"] if "requires it" in one["message"]]
        self.assertEqual([message.partition("; wai-certify.json")[2] for message in blaming], [f", line {line}, requires it"])

    def test_two_entries_that_ask_the_same_give_one_audit(self) -> None:
        self.policy(*({"path": path, "targets": ["acc32"]} for path in ("models/wide", "models/w*")))
        self.assertEqual(self.rules("fails").count("target"), 1)

    def test_a_pattern_matches_nothing_above_its_folder(self) -> None:
        self.policy({"path": "models/wide/set.json/.*", "require": "acc32"}, {"path": "models/narrow/.*/wide", "require": "acc32"})
        self.assertEqual(self.rules("fails"), ["policy", "policy"])

    def test_a_target_file_with_a_built_in_name(self) -> None:
        self.write("acc64", {"profile": "acc32"})
        self.policy({"path": "models/wide", "targets": ["acc64", "./acc64"]})
        self.expect(1, "wai-certify check .", "--target ./acc64")

    def test_a_named_policy_that_was_written_for_another_folder(self) -> None:
        self.write("ci/policy.json", {"models": [{"path": "models/*", "require": "acc32"}]})
        self.assertIn("no entry of ci/policy.json applies", self.report("holds", "models --policy ci/policy.json")["headline"])
        self.assertEqual(self.rules("fails", ". --policy ci/policy.json"), ["policy"])

    def test_every_format_has_the_condition_of_an_audit(self) -> None:
        self.policy({"path": "models/wide", "targets": ["acc32"], "input_range": ["0:1"]})
        self.assertIn("conditions", self.report("holds", ".")["headline"])
        for name in ("text", "github", "sarif", "junit", "markdown", "html"):
            self.assertIn("input 0 within [0, 1]", self.expect(0, f"wai-certify check . --format {name}").out.replace("\\", ""))

    def test_each_way_to_name_a_model(self) -> None:
        for path in ("models/wide/set.json", "models/wide", "./models/wide/", "models\\wide", "models/*", "*/w*/set.json",
                     "**/set.json", "models/**", "models/wide/int_synth.json"):
            with self.subTest(path):
                self.policy({"path": "models/*"}, {"path": path, "require": "acc32"})
                for arguments in (".", "models", "models/wide", "models/wide/cert.json", "models/wide/int_synth.json"):
                    (finding,) = self.faults("fails", arguments)
                    self.assertEqual((finding["rule"], finding["file"]), ("profile", "models/wide/set.json"))
                self.expect(1, "cd models/wide && wai-certify check .", "../../wai-certify.json is used")
                self.report("holds", "models/narrow")
                self.report("holds", ". --no-policy")

    def test_which_policy_is_used(self) -> None:
        self.policy({"path": "models/wide", "require": "acc32"})
        self.write("ci/lax.json", {"models": [{"path": "../models/wide"}]})
        self.expect(0, "wai-certify check . --policy ci/lax.json", "ci/lax.json is used")
        self.write("models/wai-certify.json", {})
        self.report("holds", "models")
        self.expect(1, "wai-certify check .", "models/wai-certify.json is not used")
        (self.folder / "models/wai-certify.json").unlink()
        self.expect(1, "ln -s . .link && wai-certify check $PWD/.link/models")
        shutil.rmtree(self.folder / ".git")
        self.report("holds", "models")
        self.report("fails", ".")

    def test_an_entry_that_matches_nothing(self) -> None:
        for path in ("models/gone", "models/*.whg1", "models", "models/wide/cert.json", "*.json"):
            self.policy({"path": "models/narrow"}, {"path": path})
            (finding,) = self.faults("fails", ".")
            self.assertEqual([finding[key] for key in ("rule", "file", "line", "pointer")], ["policy", "wai-certify.json", 7, "/models/1"])
            self.report("holds", "models/narrow")

    def test_whatever_it_matches_is_a_model(self) -> None:
        self.write("fw/net.tflite", TFLITE.read_bytes())
        self.add_chain(".hidden/a", 1, None)
        self.report("holds", ".")
        self.policy({"path": "fw/*"}, {"path": ".hidden/a.whg1"})
        self.assertEqual(self.rules("fails"), ["missing-certificate"] * 2)
        policy = self.read("wai-certify.json")
        self.report("holds", ". --update")
        self.assertEqual(self.read("wai-certify.json"), policy)
        self.refuses_and_changes_nothing("wai-certify check . -o wai-certify.json")
        self.write("fw/damaged.bin", "")
        self.assertEqual([one["file"] for one in self.faults("error", ".")], ["fw/damaged.bin"])

    def test_exclude(self) -> None:
        self.add_chain("models/try/a", 1, None)
        for glob in ("try", "models/try/*", "/models/try"):
            self.policy(exclude=[glob])
            for line in ("wai-certify check .", "wai-certify check models", "cd models && wai-certify check ."):
                self.expect(0, line, "2 sets")
        self.policy({"path": "models/wide"}, exclude=["models/w*"])
        self.assertEqual(self.rules("error", ". --exclude try"), ["policy"])
        self.policy({"path": "models/wide"}, exclude=["try"])
        self.assertEqual(self.rules("error", ". --exclude wide"), ["policy"])
        self.policy({"path": "models/*", "require": "acc32"}, exclude=["wide", "try"])
        self.expect(0, "wai-certify check . --format github", "::notice", "is not applied to models/wide/set.json")

    def test_targets_headroom_and_input_ranges(self) -> None:
        self.write("targets/acme.json", SUMS_OF_24_BITS)
        # The sums of models/narrow reach -2^29, and -2^23 with inputs down to -2.
        for asked, rules in [
            ({"targets": ["acc32", "acc64"]}, []),
            ({"headroom": 0}, []),
            ({"headroom": 2}, []),
            ({"headroom": 3}, ["target", "headroom"]),
            ({"headroom": 3, "input_range": ["-64:63"]}, []),
            ({"headroom": 3, "input_range": ["0:-65:63"]}, ["target", "headroom"]),
            ({"targets": ["targets/acme.json"]}, ["target", "accumulator"]),
            ({"targets": ["targets/acme.json"], "input_range": ["-2:1"]}, []),
            ({"targets": ["targets/acme.json"], "input_range": ["-2:1"], "headroom": 1}, ["target", "headroom"]),
        ]:
            with self.subTest(asked):
                self.policy({"path": "models/narrow", **asked})
                findings = self.faults("fails" if rules else "holds", "models")
                self.assertEqual([one["rule"] for one in findings], rules)
                if rules:
                    self.assertEqual({one["subject"] for one in findings}, {"models/narrow/set.json"})
                    self.expect(1, findings[0]["remedy"].partition(": ")[2], findings[0]["message"])
        wider = {"activation": "s16", "weight": "s32", "accumulator": "s48"}
        self.write("targets/acme.json", SUMS_OF_24_BITS | {"modes": [*SUMS_OF_24_BITS["modes"], wider]})
        self.expect(0, "wai-certify audit models/narrow --target targets/acme.json --input-range -2:1 --headroom 1",
                    "if a wider mode serves 1 node", "mode 2 (s16 × s32 → s48)")
        self.policy({"path": "models/narrow", "targets": ["acc32"], "input_range": ["0:128"]})
        self.refuses("wai-certify check .", "declares only [-128, 127]")

    def test_a_policy_that_cannot_be_used(self) -> None:
        (self.folder / "models/wide/cert.json").unlink()
        for entry, words in [
            ({"requires": "acc32"}, "did you mean require?"), ({"require": "acc16"}, "/models/0/require"),
            ({"targets": "acc32"}, "/models/0/targets"), ({"targets": ["cmsis_n"]}, "did you mean cmsis-nn?"),
            ({"targets": ["t/x.json"]}, "t/x.json: cannot be read"), ({"headroom": -1}, "/models/0/headroom"),
            ({"input_range": ["9:1"]}, "is empty"), ({"input_range": ["a"]}, "LO:HI"), ({"path": "/etc"}, "absolute"),
            ({"path": ""}, "/models/0/path"), ({"leave_out": [""]}, "/models/0/leave_out/0"),
        ]:
            self.policy({"path": "models/wide"} | entry)
            self.refuses_and_changes_nothing("wai-certify check . --update", "wai-certify.json", words)
        for content in ("", "[]", '{"model": []}', "<<<<<<< HEAD\n{}"):
            self.write("wai-certify.json", content)
            self.assertEqual(self.rules("error"), ["policy"])

    def test_leave_out(self) -> None:
        self.write("fw/net.tflite", (FIXTURES / "tflite/ops/cut-custom-int8.tflite").read_bytes())
        self.policy({"path": "fw/*.tflite", "targets": ["acc32"]})
        (cut,) = [one for one in self.faults("undetermined", "fw --update") if one["rule"] == "not-imported"]
        self.policy({"path": "fw/*.tflite", "targets": ["acc32"], "leave_out": [cut["origin"]["type"]]})
        self.assertIn(f"{cut['origin']['type']} left out", self.report("holds", "fw")["headline"])


class Init(GateCase):
    def test_it_holds_each_model_to_its_best_profile(self) -> None:
        self.write_synth("repo/wide", layer(2**28))
        self.write("repo/my [net]/weights 1.json", {"layers": [layer(1)]})
        self.write("repo/my [net]/set.json", self.load("repo/wide/set.json") | {"members": {"int_synth.json": "weights 1.json"}})
        self.write("repo/lone/int_synth.json", {"layers": [layer(2)]})
        self.write("repo/a.whg1", relu_chain())
        self.write("repo/whole.tflite", TFLITE.read_bytes())
        self.write("repo/cut.tflite", (FIXTURES / "tflite/ops/cut-custom-int8.tflite").read_bytes())
        self.write("repo/broken.tflite", "")
        self.write("repo/.gitattributes", "* text=auto\r\n*.whg1 filter=lfs -text")
        self.refuses_and_changes_nothing("CI=1 wai-certify init repo", "CI")
        self.expect(0, "wai-certify init repo", "5 sets", "cut.tflite is passed over", "broken.tflite is passed over", "wai-certify check repo")
        self.assertEqual(
            {entry["path"]: entry["require"] for entry in self.load("repo/wai-certify.json")["models"]},
            {"wide/set.json": "acc64", **dict.fromkeys(["my [net]/set.json", "lone/int_synth.json", "a.whg1", "whole.tflite"], "acc32")})
        attributes = self.read("repo/.gitattributes")
        self.assertTrue(attributes.startswith(b"* text=auto\r\n*.whg1 filter=lfs -text\r\n"))
        self.assertEqual(attributes.count(b"*.whg1"), 1)
        self.expect(0, "cd repo && git init -q && git check-attr text 'my [net]/weights 1.json'", "text: unset")

        self.write_synth("repo/wide", layer(2**29))
        self.refuses_and_changes_nothing("wai-certify init repo/a.whg1", "no folder")
        before = self.files()
        self.expect(1, "cd repo && wai-certify init", "left as it is", "the weights changed")
        self.assertEqual(self.files(), before)

    def test_what_git_would_not_keep(self) -> None:
        self.git("init -q")
        self.write(".gitignore", "scratch/\n")
        self.write(".gitattributes", "int_synth.json -text\n* text=auto\n")
        self.write_synth("scratch", layer(1))
        self.write_synth("m", layer(2))
        self.expect(0, "wai-certify init && git check-attr text m/int_synth.json", "because Git ignores it", "text: unset")
        self.assertEqual(self.load("wai-certify.json"), {"models": [{"path": "m/set.json", "require": "acc32"}]})

    def test_an_index_and_an_empty_folder(self) -> None:
        self.refuses_and_changes_nothing("wai-certify init", "No model was found")
        self.add_index()
        self.expect(0, "wai-certify init")
        required = {entry["path"]: entry.get("require") for entry in self.load("wai-certify.json")["models"]}
        self.assertEqual(required.pop(INDEX), None)
        self.assertEqual([required[f"sets/int_synth_{name}/int_synth.json"] for name in ("acc32", "wide")], ["acc32", "acc64"])
        self.policy({"path": INDEX, "require": "acc32"})
        wide = [entry["name"] for entry in self.load(INDEX)["sets"]
                if not json.loads(self.read(INDEX.replace("index", entry["name"])))["verdict"]["acc32"]]
        self.assertCountEqual([one["subject"] for one in self.faults("fails", ".")], [f"{INDEX}: {name}" for name in wide])


if __name__ == "__main__":
    unittest.main()
