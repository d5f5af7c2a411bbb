"""The manual's recipes, the pre-commit hook, and the limits of the services that show a report."""

import json
import re
import unittest

import yaml
from gate_case import GIT, GateCase, layer
from harness import ROOT, relu_chain, unless_sanitized

MANUAL = (ROOT / "docs/ci.md").read_text()


class Recipes(GateCase):
    def setUp(self) -> None:
        super().setUp()
        self.git("init -q -b main")
        self.train("models", 30)
        self.commit()

    def test_each_recipe_fails_on_a_stale_certificate_and_a_lost_profile(self) -> None:
        github, scanning, gitlab = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", MANUAL, re.S)[:3])
        lines = [step.get("run", "") for step in github["jobs"]["certificates"]["steps"] + scanning] + gitlab["certificates"]["script"]
        gates = [line.strip() for line in lines if "wai-certify check" in line]
        self.assertEqual(len(gates), 4)
        variables = "export CI=true GITHUB_STEP_SUMMARY=summary BASE=main"
        for status, change in [(0, "true"), (1, "true"), (1, "wai-certify check . --update")]:
            self.expect(0, change)
            for gate in gates:
                self.expect(status, f"{variables}; {gate}")
            self.write_synth("models", layer(2**28))
        for gate in gates:
            self.expect(0, f"{variables} BASE=; {gate}")

    def test_the_hook_judges_what_the_commit_will_hold(self) -> None:
        (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
        self.assertIn(f"id: {hook['id']}", MANUAL)
        self.write(".git/hooks/pre-commit", f"#!/bin/sh\n{' '.join([hook['entry'], *hook['args']])}\n").chmod(0o755)
        commit = f"{GIT} commit --allow-empty -m change"
        self.write(".gitignore", "scratch/\nfetched.whg1\n")
        self.add_chain("scratch/a", 1, None)
        self.add_chain("untracked", 2, None)
        self.expect(0, commit)

        self.add_chain("new", 3)
        self.expect(1, f"git add new.whg1 && {commit}", "no certificate", "git add -- new.cert.json")
        self.expect(1, f"git rm -q --cached new.whg1 && git add new.cert.json && {commit}", "no model")
        self.expect(0, f"git add new.whg1 && {commit}")

        self.add_chain("fetched", 4)
        self.expect(0, f"git add fetched.cert.json && {commit}", "3 sets")

        self.train("models", 31)
        self.expect(1, f"git add models/int_synth.json && {commit}", "git add -- models/cert.json")
        self.expect(0, f"{commit} -a")
        self.expect(1, f"rm new.* && {commit}", "git add -- new.whg1")
        self.write("t.json", {"profile": "acc32"})
        self.policy({"path": "models", "targets": ["t.json"]})
        self.expect(1, f"git add wai-certify.json && {commit} -a", "git add -- t.json")
        self.expect(0, f"git add t.json && {commit} -a")
        self.expect(1, f"git rm -q --cached models/int_synth.json && {commit}", "git add -- models/int_synth.json")

    def test_the_attributes_keep_a_digest_through_a_windows_checkout(self) -> None:
        clone = "rm -rf .clone && git clone -q -c core.autocrlf=true . .clone && wai-certify check .clone"
        self.expect(1, clone, "with LF line ends")
        self.expect(0, f"wai-certify init && git add . && {GIT} commit -qm gate && {clone}")


class Services(GateCase):
    def sarif(self, line: str) -> list[dict]:
        return json.loads(self.shell(f"{line} --format sarif").out)["runs"][0]["results"]

    def test_a_path_starts_at_the_top_of_the_repository(self) -> None:
        self.add_chain("repo/m/a", 1, None)
        self.expect(0, "git init -q repo && ln -s repo link && mkdir repo/empty")
        for line, uri in [("cd link && wai-certify check $PWD", "m/a.whg1"), ("cd link/m && wai-certify check ./", "m/a.whg1"),
                          ("wai-certify check link", "m/a.whg1"), ("cd link && wai-certify check ./ --exclude m", "."),
                          ("cd link && wai-certify check m --base absent", "m")]:
            self.assertEqual(self.sarif(line)[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], uri, line)
        self.expect(1, "cd link && wai-certify check $PWD --format github", "file=m/a.whg1,")

    def test_each_models_worst_annotation_comes_first(self) -> None:
        for number in range(12):
            self.train(f"m{number:02}", 20)
            self.write_synth(f"m{number:02}", layer(2**20))
        out = self.expect(1, "wai-certify check . --format github", "in this log only", "m11/set.json").out
        self.assertEqual(re.findall(r"^::error file=(.*?),", out, re.M), [f"m{number:02}/cert.json" for number in range(10)])

    def test_markdown_fits_a_comment_and_no_line_fills_a_screen(self) -> None:
        self.train("start", 20)
        self.write_synth("start", layer(2**30))
        for number in range(110):
            self.copy(self.folder / "start", f"{'a_' * 40}{number}")
        out = self.expect(1, "wai-certify check . --format markdown", "111 failing", "more lines").out
        self.assertLess(len(out), 65_536)
        self.assertLess(max(map(len, self.expect(1, "wai-certify check .").out.splitlines())), 600)

    @unless_sanitized
    def test_sarif_has_no_more_results_than_github_takes(self) -> None:
        self.write("g.bin", relu_chain())
        entry = {"capability": "c", "lowering": "whg1/1", "members": {"g.whg1": "g.bin"}}
        self.write("index.json", {"sets": [entry] * 25_002})
        (run,) = json.loads(self.expect(1, "wai-certify check . --format sarif", "2 more results").out)["runs"]
        self.assertEqual(len({one["partialFingerprints"]["primaryLocationLineHash"] for one in run["results"]}), 25_000)


if __name__ == "__main__":
    unittest.main()
