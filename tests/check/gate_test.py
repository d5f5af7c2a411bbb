"""What `check` finds, how it pairs, and that nothing stale gets through."""

import itertools
import json
import os
import shutil
import unittest

from gate_case import CERTIFICATES, CORPUS, INDEX, GateCase, layer
from harness import graph_set, relu_chain, sha256, wide_conv


class Verdicts(GateCase):
    def test_an_index_holds_from_any_folder_and_by_any_path(self) -> None:
        self.add_index()
        entries = self.load(INDEX)["sets"]
        counts = f"{len(entries)} sets and {sum(len(entry['roles']) for entry in entries)} graphs"
        for line in (
            "check .",
            "check ops-conformance",
            f"check {INDEX}",
            f"check . {INDEX} ./ops-conformance/",
        ):
            self.expect(0, f"wai-certify {line}", counts, "holds with the space listing")
        self.expect(0, f"cd {CERTIFICATES} && wai-certify check index.json", counts)
        self.expect(0, f"wai-certify check {CERTIFICATES}/wmb1_0.json", "1 set and 3 graphs")
        self.move(CERTIFICATES, "elsewhere")
        self.refuses("wai-certify check elsewhere", "/sets/0/members/", "cannot be read")

    def test_root_says_where_the_paths_of_an_index_start(self) -> None:
        self.add_index()
        self.move(INDEX, "index/index.json")
        for entry in self.load("index/index.json")["sets"]:
            self.move(f"{CERTIFICATES}/{entry['name']}.json", f"index/deeper/{entry['set_sha256']}")
        self.report("error", "index/index.json")
        self.report("holds", "index/index.json --root .")

    def test_a_certificate_alone(self) -> None:
        self.write("vendor/a.json", (CORPUS / "sets/int_synth_wide/expected.cert.json").read_bytes())
        self.expect(3, "wai-certify check vendor/a.json", "not recomputed", "--no-model")
        self.expect(0, "wai-certify check vendor/a.json --no-model", "not recomputed")
        self.expect(0, "wai-certify check - --no-model < vendor/a.json")
        self.expect(1, "wai-certify check vendor/a.json --no-model --require acc32", "acc32 is required")
        self.expect(3, "wai-certify check vendor --no-model")
        self.replace("vendor/a.json", "wai-ops/1", "wai-ops/2")
        self.refuses("wai-certify check vendor/a.json --no-model", "wai-ops/2", "wai-ops/1 bounds")

    def test_the_required_profile(self) -> None:
        self.add_set("wide", "int_synth_wide")
        self.report("holds", ".")
        self.expect(
            1, "wai-certify check . --require acc32", "wai-certify explain wide/set.json --node synth:"
        )
        self.change("wide/set.json", require="acc32")
        self.assertEqual([one["rule"] for one in self.faults("fails", ". --require acc64")], ["profile"])
        self.add_set("past", "int_synth_past_i64")
        self.expect(1, "wai-certify check past", "acc64 is required")

    def test_an_entry_of_an_index_is_explained_by_its_certificate(self) -> None:
        self.write_synth("m", layer(2**30), name="wide")
        self.write("m/index.json", {"sets": [self.load("m/set.json")]})
        self.expect(1, "rm m/set.json && wai-certify check m --require acc32", "the bits go: wai-certify check m")
        self.expect(1, "wai-certify check m --require acc32 --update", "the bits go: wai-certify explain m/wide.json --node synth:0")

    def test_the_cause_comes_first_and_the_mending_command_last(self) -> None:
        self.add_set("m", "int_synth_acc32")
        before = sha256(self.read("m/int_synth.json"))
        self.change_weight("m/int_synth.json", 2**30)
        now = sha256(self.read("m/int_synth.json"))
        bits = self.load("m/cert.json")["graphs"][0]["nodes"][0]["intermediates"]["convT.acc"]["bits"]
        lines = self.expect(1, "wai-certify check m", "more findings").out.splitlines()
        cause = next(line for line in lines if line.startswith("  - "))
        self.assertIn(f"the weights changed (digest {before[:8]}… is now {now[:8]}…)", cause)
        self.assertIn(f"node 0 convT.acc went from {bits} to 39 bits and no longer meets acc32", cause)
        self.assertIn("narrower", cause)
        self.assertTrue(lines[-1].endswith("wai-certify check m --update"), lines[-1])

    def test_only_a_narrower_bound_is_called_so(self) -> None:
        self.add_chain("a", 1)
        true = self.read("a.cert.json")
        for stated, is_narrower in (("126", True), ("128", False)):
            self.write(
                "a.cert.json",
                true.replace(
                    b'"result":{"bits":"8","hi":"127"', b'"result":{"bits":"8","hi":"%s"' % stated.encode()
                ),
            )
            finding = self.faults("fails", ".")[1]
            self.assertEqual((finding["expected"], finding["actual"], finding["node"]), ("127", stated, 0))
            self.assertEqual("narrower" in finding["message"], is_narrower)

    def test_layout(self) -> None:
        self.add_chain("a", 1)
        text = self.read("a.cert.json").decode()
        self.write("a.cert.json", text + "\n")
        self.report("holds", ".")
        for content, word in (
            (text + "\n\n", "white space"),
            (text + "\r\n", "CRLF"),
            ("\ufeff" + text, "byte-order mark"),
            (text.encode("utf-16"), "UTF-16"),
            (json.dumps(json.loads(text), indent=1), "line 1, column 2"),
            (text.replace("relu", "rel\\u0075"), "escape"),
        ):
            self.write("a.cert.json", content)
            self.expect(1, "wai-certify check .", "the content is right", word)
            self.expect(1, "wai-certify check - --no-model < a.cert.json", word)

    def test_either_listing(self) -> None:
        self.copy(CORPUS / "edges/claims-sha256sum-listing")
        self.expect(0, "wai-certify check .", "sha256sum listing")
        manifest = self.load("set.json")
        claimed = manifest.pop("set_sha256")
        self.write("set.json", manifest)
        self.expect(0, "wai-certify check .", "sha256sum listing")
        self.expect(0, "wai-certify set.json -o expected.cert.json && wai-certify check .", "space listing")
        self.change("set.json", set_sha256=claimed)
        self.assertEqual(self.faults("fails", ".")[1]["pointer"], "/set_sha256")

    def test_a_digest_that_would_hold_with_other_line_ends(self) -> None:
        self.add_set(".", "int_synth_defaults")
        true = self.read("int_synth.json")
        crlf = true.replace(b"\n", b"\r\n")
        for content, words in (
            (crlf, "with LF line ends"),
            (b"\xef\xbb\xbf" + true, "without a byte-order mark,"),
            (crlf.decode().encode("utf-16"), "without a byte-order mark and with LF"),
        ):
            self.write("int_synth.json", content)
            self.expect(1, "wai-certify check .", words, ".gitattributes")
        self.write("int_synth.json", true)
        self.change("set.json", set_sha256=sha256(crlf))
        self.expect(1, "wai-certify check .", "with CRLF line ends")
        self.write("int_synth.json", true + b" ")
        self.assertNotIn("would hold", self.expect(1, "wai-certify check .").out)

    def test_a_role_graph_is_told_by_node_and_field(self) -> None:
        self.add_index()
        entry = self.load(INDEX)["sets"][0]
        member = entry["members"]["int_synth.json"]
        weight = self.load(member)["layers"][0]["weight"][0]
        self.change_weight(member)
        finding = next(one for one in self.faults("fails", ".") if one["rule"] == "role-graph")
        self.assertEqual(
            [finding[key] for key in ("pointer", "node", "key", "expected", "actual")],
            ["/sets/0/roles/0", 0, "weights[0]", str(weight + 1), str(weight)],
        )
        self.assertIn('"roles"', self.read(INDEX).decode().splitlines()[finding["line"] - 1])

    def test_an_unsigned_field_of_a_role_graph_is_told_without_a_sign(self) -> None:
        graph = relu_chain()
        self.write("graph.bin", graph)
        self.write("set.json", graph_set({"g.whg1": "graph.bin"}, roles=[f"{sha256(graph)}/g.whg1"]))
        self.write(f"{sha256(graph)}/g.whg1", graph[:36] + 2 * (2**31).to_bytes(4, "little") + graph[44:])
        self.expect(1, "wai-certify check .", "max_h is 2147483648 in the committed graph, but the model gives 0")

    def test_every_subject_is_examined_in_one_order_on_any_cores(self) -> None:
        self.add_index()
        self.add_chain("a", 1, None)
        self.write("b.whg1", "")
        report = self.report("error", ".")
        self.assertIn(f"1 in error, 1 failing, {len(self.load(INDEX)['sets'])} holding", report["headline"])
        core = min(os.sched_getaffinity(0))
        self.assertEqual(
            json.loads(self.shell(f"taskset -c {core} wai-certify check . --format json").out), report
        )


class Search(GateCase):
    def test_nothing_to_check_is_an_error(self) -> None:
        self.add_chain("full/a", 1)
        self.write("empty/readme", "text")
        self.write("none/index.json", {"sets": []})
        for arguments in (
            "empty",
            "full empty",
            "full --exclude '*'",
            "none/index.json",
            "absent",
            "empty/readme",
        ):
            self.report("error", arguments)

    def test_files_that_are_none_of_ours(self) -> None:
        self.add_chain("models/a", 1)
        certificate = self.read("models/a.cert.json")
        for name, content in {
            "notes": "WHG1 is the format",
            "image.json": {"layers": [{"size": 1}]},
            "index.json": {"pages": [1]},
            "site/index.json": {"sets": [1]},
            "cache/index.json": "",
            "team.json": {"members": ["a"], "capability": "b"},
            "broken.json": '{"members": [',
            "empty": "",
            "lines.jsonl": certificate + b"\n" + certificate,
            "deep.json": "[" * 9999 + '"members"',
            "models/._a.whg1": b"\0\5\x16\7" + bytes(20),
            ".git/x.whg1": "",
        }.items():
            self.write(name, content)
        os.mkfifo(self.folder / "pipe")
        for name, target in {
            ".#lock": "nowhere",
            "models/up": "..",
            "models/self": ".",
            "again": "models",
        }.items():
            (self.folder / name).symlink_to(target)
        self.expect(0, "wai-certify check .", "1 set and 1 graph")
        self.add_chain("outside", 2, None)
        self.expect(0, "wai-certify check models", "1 set and 1 graph")

    def test_a_linked_folder_is_searched(self) -> None:
        self.add_chain("repo/a", 1)
        self.add_chain("store/b", 2, None)
        (self.folder / "repo/more").symlink_to("../store")
        self.assertEqual([one["file"] for one in self.faults("fails", "repo")], ["repo/more/b.whg1"])

    def test_a_name_that_promises_what_the_file_is_not(self) -> None:
        self.add_chain("a", 1)
        for name, content in itertools.product(
            ("x.whg1", "cert.json", "x.cert.json", "set.json", "x.set.json"), ("", "{}", "text", None)
        ):
            with self.subTest(name=name, content=content):
                if content is None:
                    (self.folder / "sub" / name).symlink_to("nowhere")
                else:
                    self.write(f"sub/{name}", content)
                self.assertEqual([one["file"] for one in self.faults("error", ".")], [f"sub/{name}"])
                (self.folder / "sub" / name).unlink()

    def test_exclude(self) -> None:
        self.add_chain("a", 1)
        self.add_chain("third/party/b", 2, None)
        for glob in (
            "third",
            "third/",
            "party",
            "third/party",
            "third/**",
            "**/third",
            "b.*",
            "./third/*/b.whg1",
        ):
            self.report("holds", f". --exclude '{glob}'")
        self.report("fails", ". --exclude thir")
        self.report("fails", "third/party/b.whg1 --exclude 'b.*'")

    def test_a_misspelt_or_damaged_index_is_seen(self) -> None:
        self.add_index()
        true = self.read(INDEX)
        for old, new, word in (
            (b'"set_sha256"', b'"set_sha265"', "set_sha256"),
            (b'"sets"', b'"Sets"', '"sets"'),
            (b"]", b"", "line"),
        ):
            self.write(INDEX, true.replace(old, new, 1))
            self.assertIn(
                word, next(one for one in self.faults("error", ".") if one["file"] == INDEX)["message"]
            )
        self.write(INDEX, "")
        self.assertEqual(
            [
                one["file"]
                for one in self.faults("error", "ops-conformance")
                if one["rule"] != "missing-model"
            ],
            [INDEX],
        )

    def test_a_member_is_no_model_unless_nothing_reads_it(self) -> None:
        self.add_set("m", "int_synth_acc32")
        self.expect(0, "wai-certify check m/int_synth.json", "m/set.json")
        self.write("m/hidden.whg1", relu_chain())
        self.change("m/set.json", members={"int_synth.json": "int_synth.json", "notes": "hidden.whg1"})
        self.expect(0, "wai-certify m -o m/cert.json")
        self.assertEqual([one["file"] for one in self.faults("fails", "m")], ["m/hidden.whg1"])

    def test_a_role_graph_is_no_model(self) -> None:
        self.add_index()
        self.expect(0, f"wai-certify check {self.load(INDEX)['sets'][0]['roles'][0]}", "1 set and 1 graph")
        self.add_set("m", "whm1_0")
        self.expect(0, "wai-certify m --emit-graphs m/graphs && wai-certify check m", "1 set and 2 graphs")
        emitted = f"m/graphs/{self.load('m/cert.json')['set_sha256']}/g_s.whg1"
        self.write(emitted, relu_chain())
        self.assertEqual([one["file"] for one in self.faults("fails", "m")], [emitted])

    def test_a_lone_member(self) -> None:
        self.add_set("a", "int_synth_acc32")
        self.add_set("b", "whm1_splat_0")
        for name in ("a/set.json", "b/set.json"):
            (self.folder / name).unlink()
        self.report("holds", "a")
        self.report("undetermined", "b")
        self.report("holds", "b --capability wai.splat.int_codec")

    def test_a_file_that_many_entries_name_is_read_once(self) -> None:
        size = len(self.write("big.bin", wide_conv(2**22)).read_bytes())
        self.write(
            "index.json",
            {"sets": [graph_set({f"r{i}.whg1": "big.bin"}, set_sha256="0" * 64) for i in range(40)]},
        )
        self.assertLess(self.bytes_read_by("wai-certify check index.json", 1), 2 * size)

    def test_sets_that_share_their_members_are_each_judged_by_their_own_claims(self) -> None:
        self.write("graph.bin", relu_chain())
        digest = sha256(relu_chain())
        for folder, claimed in (("a", digest), ("b", digest), ("c", "0" * 64), ("d", digest)):
            self.write(
                f"{folder}/set.json",
                graph_set({"g.whg1": "../graph.bin"}, set_sha256=claimed, roles=[f"{digest}/g.whg1"]),
            )
            self.write(f"{folder}/{digest}/g.whg1", relu_chain())
            self.expect(int(claimed != digest), f"wai-certify {folder} --root . -o {folder}/cert.json")
        self.shell(f"rm b/*/g.whg1 && mkfifo b/{digest}/g.whg1")
        self.assertEqual(
            [(one["subject"], one["rule"]) for one in self.faults("error", ".")],
            [("b/set.json", "unreadable"), ("c/set.json", "set-digest")],
        )

    def test_sets_with_the_same_fault_are_each_blamed_for_their_own(self) -> None:
        self.write("notes.txt", "no model")
        for folder in "abcd":
            self.write(f"{folder}/set.json", graph_set({"notes": "../notes.txt"}, lowering="int_synth/1"))
        self.assertEqual([one["file"] for one in self.faults("error", ".")], [f"{folder}/set.json" for folder in "abcd"])

    def test_a_note_that_starts_with_blank_lines_and_names_our_members(self) -> None:
        self.add_chain("g", 1)
        self.write("notes", "\n" * 10000 + 'A set has "capability", "lowering" and "members".')
        self.report("holds", ".")


class Pairing(GateCase):
    def test_by_option(self) -> None:
        self.add_set("m", "whm1_0")
        self.move("m/cert.json", "far/away.json")
        self.report("undetermined", "far/away.json")
        for arguments in (
            "far/away.json --set m",
            "far --set m/set.json",
            ". --set m",
            "far/away.json m/set.json",
        ):
            self.report("holds", arguments)
        self.add_chain("a", 1)
        self.report("fails", "far/away.json --set a.whg1")
        self.report("holds", "<(cat a.cert.json) --set - < a.whg1")
        for arguments in ("far --set a.cert.json", ". --set m", "far --set m --no-model"):
            self.refuses(f"wai-certify check {arguments}", "--set")

    def test_by_digest_with_the_same_bytes_first(self) -> None:
        self.write("graph.bin", relu_chain())
        for role, certificate in (("a", "2"), ("b", "1")):
            self.write(f"{role}.json", graph_set({f"{role}.whg1": "graph.bin"}))
            self.write(f"certificates/{certificate}", self.expect(0, f"wai-certify {role}.json").out)
        self.report("holds", ".")

    def test_a_stale_certificate_of_another_name_finds_its_model(self) -> None:
        self.add_set("m", "int_synth_acc32", "other.json")
        self.change_weight("m/int_synth.json")
        for arguments in (".", "m/other.json", "m/set.json", "m/other.json --no-model"):
            self.expect(1, f"wai-certify check {arguments}", "the weights changed")

    def test_naming_a_file_judges_only_it_and_its_partner(self) -> None:
        self.add_chain("a", 1, "one.json")
        self.add_chain("b", 2, None)
        self.write("c.whg1", "")
        for name in ("a.whg1", "one.json"):
            self.expect(0, f"wai-certify check {name}", "1 set and 1 graph")
        (self.folder / "links").mkdir()
        (self.folder / "links/x").symlink_to("../one.json")
        self.report("holds", "links/x")

    def test_every_model_needs_a_certificate_of_its_own(self) -> None:
        self.add_chain("a", 1, "one.json")
        self.add_chain("b", 1, None)
        self.assertEqual([one["rule"] for one in self.faults("fails", ".")], ["missing-certificate"])

    def test_swapped_models_fail(self) -> None:
        self.add_chain("a", 1)
        self.add_chain("b", 2)
        self.swap("a.whg1", "b.whg1")
        for arguments in (".", "a.whg1", "b.cert.json"):
            self.report("fails", arguments)
        for name in ("cert.json", "expected.cert.json"):
            self.add_set(f"{name}s/x", "int_synth_acc32", name)
            self.add_set(f"{name}s/y", "int_synth_wide", name)
            self.report("holds", f"{name}s")
            self.swap(f"{name}s/x/int_synth.json", f"{name}s/y/int_synth.json")
            self.report("fails", f"{name}s")

    def test_an_old_copy_of_the_model_does_not_save_a_stale_certificate(self) -> None:
        self.add_chain("a", 1)
        self.add_chain("old", 1, None)
        self.add_chain("a", 2, "new.json")
        for arguments in (".", "a.whg1", "a.cert.json", "a.cert.json --no-model"):
            self.report("fails", arguments)

    def test_no_two_moves_or_damages_turn_a_stale_certificate_green(self) -> None:
        self.add_chain("start/good", 1)
        self.add_set("start/m", "int_synth_acc32")
        self.change_weight("start/m/int_synth.json")
        # Each harm with its status when it is the only one. A file that is not what its name says,
        # and a set without its member, are errors. Else the model is still found, and fails.
        certificate = {
            "mv m/cert.json m/x.json": 1,
            "mv m/cert.json x.cert.json": 1,
            "mv m/cert.json m/.hidden": 1,
            "mv m/cert.json good.cert.json": 1,
            "rm m/cert.json": 1,
            ": > m/cert.json": 2,
            "truncate -s 200 m/cert.json": 2,
            "echo {} > m/cert.json": 2,
            "ln -sf nowhere m/cert.json": 2,
        }
        set_is_gone = ["rm m/set.json", "truncate -s 30 m/set.json; mv m/set.json m/y"]
        manifest = dict.fromkeys(set_is_gone, 1) | {
            "mv m/set.json m/set.bak": 1,
            "mv m/set.json set.json": 2,
            ": > m/set.json": 2,
            "cp good.whg1 m/set.json": 2,
        }
        # With no set to miss it, the member is a model of its own.
        without_set = {"mv m/int_synth.json m/z": 1, "cp good.whg1 m/int_synth.json": 1, ": > m/int_synth.json": 2}
        member = dict.fromkeys(without_set, 2)
        statuses = certificate | manifest | member
        for two in itertools.combinations((certificate, manifest, member), 2):
            for first, second in itertools.product(*two):
                statuses[f"{first}; {second}"] = max(statuses[first], statuses[second])
        for first, second in itertools.product(set_is_gone, without_set):
            statuses[f"{first}; {second}"] = without_set[second]
        for line, status in statuses.items():
            shutil.rmtree(self.folder / "work", ignore_errors=True)
            shutil.copytree(self.folder / "start", self.folder / "work")
            with self.subTest(line):
                self.expect(status, f"cd work; {line}; wai-certify check . --no-model")


if __name__ == "__main__":
    unittest.main()
