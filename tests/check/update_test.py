"""`check --update` mends what is stale, and touches nothing else."""

import json
import unittest

from gate_case import CERTIFICATES, CORPUS, INDEX, GateCase
from harness import graph_set, relu_chain, sha256


class Update(GateCase):
    def mend(self, arguments: str = ".") -> str:
        """Runs the command that the failure ends with."""
        command = "wai-certify " + self.faults("fails", arguments)[-1]["remedy"].split("wai-certify ")[-1]
        printed = self.expect(0, command).out
        self.report("holds", arguments)
        return printed

    def test_one_changed_byte_in_a_member(self) -> None:
        self.add_index()
        entry = next(one for one in self.load(INDEX)["sets"] if one["name"] == "whm1_0")
        before = self.files()
        self.flip(entry["members"]["g_s.whm"], 60)
        printed = self.mend()
        digest = next(one for one in self.load(INDEX)["sets"] if one["name"] == "whm1_0")["set_sha256"]
        self.assertEqual(
            self.read(INDEX), before[INDEX].replace(entry["set_sha256"].encode(), digest.encode())
        )
        after = self.files()
        changed = {name for name in before | after if before.get(name) != after.get(name)} - {
            entry["members"]["g_s.whm"]
        }
        self.assertEqual(
            changed,
            {
                INDEX,
                f"{CERTIFICATES}/whm1_0.json",
                *entry["roles"],
                *(path.replace(entry["set_sha256"], digest) for path in entry["roles"]),
            },
        )
        for name in changed:
            self.assertIn(name, printed)
        self.assertFalse((self.folder / CERTIFICATES / entry["set_sha256"]).exists())

    def test_one_changed_byte_in_a_role_graph_a_claim_or_a_certificate(self) -> None:
        self.add_index()
        true = self.files()
        entry = self.load(INDEX)["sets"][0]
        role, digest = entry["roles"][0], entry["set_sha256"].encode()
        certificate = f"{CERTIFICATES}/{entry['name']}.json"
        for name, offset in (
            (role, 0),
            (role, 300),
            (role, -1),
            (INDEX, true[INDEX].rindex(digest)),
            (certificate, true[certificate].index(b'"hi":"127"') + 8),
        ):
            with self.subTest(name=name, offset=offset):
                self.flip(name, offset)
                self.mend(INDEX)
                self.assertEqual(self.files(), true)

    def test_swapped_models(self) -> None:
        self.add_index()
        self.swap("sets/int_synth_acc32/int_synth.json", "sets/int_synth_wide/int_synth.json")
        printed = self.mend()
        self.assertTrue(printed.startswith("the verdict got worse"), printed[:200])
        self.assertIn("int_synth_acc32 no longer meets acc32", printed.splitlines()[0])
        self.assertEqual(
            self.read(f"{CERTIFICATES}/int_synth_acc32.json"),
            (CORPUS / "sets/int_synth_wide/expected.cert.json").read_bytes(),
        )

    def test_only_the_claims_change(self) -> None:
        self.add_set(".", "int_synth_acc32")
        digest = sha256(self.read("int_synth.json"))
        text = (
            '{ "note" : [1.0, "é\\u00e9"],\r\n\t"set_sha256":  "%s", "roles": [\r\n\t\t"out\\\\%s\\\\synth.whg1"\r\n\t],'
            '"members":{"int_synth.json":"int_synth.json"},"lowering":"int_synth/1","capability":"wai.neural.int_synth"}'
        )
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            self.write("set.json", (text % ("", "0" * 64)).encode(encoding))
            self.mend()
            self.assertEqual(self.read("set.json"), (text % (digest, digest)).encode(encoding))

    def test_a_list_of_roles_of_another_length(self) -> None:
        self.add_set(".", "whm1_0")
        manifest = self.load("set.json")
        digest = self.load("cert.json")["set_sha256"]
        for old, folder, indent in (([], "", None), ([f"g/{'1' * 64}/x.whg1"], "g/", 2)):
            self.write(
                "set.json", json.dumps(manifest | {"roles": old}, indent=indent, separators=(",", ":"))
            )
            self.mend()
            roles = [f"{folder}{digest}/{role}.whg1" for role in ("h_s", "g_s")]
            self.assertEqual(
                self.read("set.json").decode(),
                json.dumps(manifest | {"roles": roles}, indent=indent, separators=(",", ":")),
            )
            self.shell(f"rm -r {folder}{digest}")

    def test_missing_certificates_get_their_names(self) -> None:
        self.add_index()
        self.add_set("m", "wam1_0")
        self.add_set("n", "wmb1_0", "x.cert.json")
        self.move("n/set.json", "n/x.set.json")
        self.add_chain("a", 1)
        true = self.files()
        self.shell(f"rm m/cert.json n/x.cert.json a.cert.json {CERTIFICATES}/world_0.json")
        self.mend()
        self.assertEqual(self.files(), true)
        self.expect(0, "wai-certify check . --update", "no file was changed")

    def test_a_name_that_is_missing_taken_or_leads_away(self) -> None:
        self.write("in/graph.bin", relu_chain())
        self.write("in/package.json", {"version": 1})
        for further in ({}, {"name": "package"}, {"name": "../out"}, {"name": "set"}, {"name": "index"}):
            self.write("in/index.json", {"sets": [graph_set({"g.whg1": "graph.bin"}, **further)]})
            before = self.files()
            self.assertEqual(self.faults("error", "in --update")[0]["rule"], "update")
            self.assertEqual(self.files(), before)

    def test_nothing_is_written_outside_the_named_folder(self) -> None:
        self.make_work_tree()
        self.write("in/graph.bin", relu_chain())
        old = f"{'0' * 64}/g.whg1"
        self.write(f"out/{old}", relu_chain(2))
        (self.folder / "in/link").symlink_to("../out")
        outside = self.files("out")
        for member, path in (
            ("g.whg1", f"../out/{old}"),
            ("g.whg1", f"{self.folder}/out/{old}"),
            ("g.whg1", f"link/{old}"),
            ("../../out/g.whg1", old),
        ):
            self.write("in/set.json", graph_set({member: "graph.bin"}, roles=[path]))
            self.refuses("wai-certify check in --update", "is not written")
            self.assertEqual(self.files("out"), outside)

    def test_a_linked_certificate_outside_is_not_written(self) -> None:
        self.add_chain("in/a", 1, "out/a.json")
        self.add_chain("in/a", 2, None)
        (self.folder / "in/a.cert.json").symlink_to("../out/a.json")
        outside = self.files("out")
        self.refuses("wai-certify check in --update", "outside")
        self.assertEqual(self.files("out"), outside)

    def test_no_member_is_written_over_or_removed(self) -> None:
        graph, other = relu_chain(), relu_chain(2)
        self.write("graph.bin", graph)
        for digest, status in ((sha256(graph), 2), ("0" * 64, 0)):
            path = f"{digest}/g.whg1"
            self.write(path, other)
            self.write("a.set.json", graph_set({"g.whg1": "graph.bin"}, roles=[path]))
            self.write("b.set.json", graph_set({"g.whg1": path}))
            self.expect(status, "wai-certify check . --update")
            self.assertEqual(self.read(path), other)
            self.shell(f"rm -r {digest}")

    def test_a_role_graph_that_another_entry_claims_stays(self) -> None:
        for name in "ab":
            self.write(f"{name}.bin", relu_chain())
        self.write(
            "index.json",
            {
                "sets": [
                    graph_set({"g.whg1": f"{name}.bin"}, name=name, set_sha256="", roles=[]) for name in "ab"
                ]
            },
        )
        self.mend()
        self.write("a.bin", relu_chain(2))
        self.assertNotIn("removed", self.mend())

    def test_the_graphs_of_a_damaged_index_get_no_certificates(self) -> None:
        self.add_index()
        self.write(INDEX, self.read(INDEX)[:-10])
        before = self.files()
        self.report("error", "ops-conformance --update")
        self.assertEqual(self.files(), before)

    def test_it_judges_afterwards_and_is_refused_in_ci(self) -> None:
        self.add_set(".", "int_synth_acc32")
        self.change_weight("int_synth.json", 2**30)
        before = self.files()
        for value in ("true", ""):
            self.refuses(f"CI={value} wai-certify check . --update", "CI")
        self.assertEqual(self.files(), before)
        self.assertEqual(
            [one["rule"] for one in self.faults("fails", ". --update --require acc32")], ["profile"]
        )

    def test_a_pipe_is_not_written(self) -> None:
        self.add_chain("a", 1)
        self.add_chain("a", 2, None)
        before = self.files()
        self.refuses("wai-certify check - --set a.whg1 --update < a.cert.json", "pipe")
        self.assertEqual(self.files(), before)

    def test_a_report_does_not_replace_what_it_is_about(self) -> None:
        self.add_set(".", "int_synth_acc32")
        before = self.files()
        for name in before:
            self.refuses(f"wai-certify check . -o {name}", "not written over")
        self.assertEqual(self.files(), before)


if __name__ == "__main__":
    unittest.main()
