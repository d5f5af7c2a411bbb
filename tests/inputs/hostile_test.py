"""A file cannot make the program block, repeat its work or give away another file's content."""

import json
import os
import unittest

from harness import FIXTURES, LIMITED, SETS, Case, graph_set, relu_chain, set_digest, wide_conv
from json_inputs import CONFORMANCE, MEMBERS, prepared

MIB = 2**20


class SpecialMember(Case):
    def test_it_is_refused_without_blocking(self) -> None:
        os.mkfifo(self.folder / "pipe")
        (self.folder / "link").symlink_to("pipe")
        (self.folder / "loop").symlink_to("loop")
        for path, cause in [("pipe", "a pipe"), ("link", "a pipe"), ("/dev/zero", "--root"),
                            (".", "a folder"), ("loop", "symbolic links"), ("-", "No such file")]:
            self.write("set.json", graph_set({"g.whg1": path}))
            self.refuses("wai-certify set.json", "/members/g.whg1", cause)
        self.write("set.json", graph_set({"g.whg1": "/dev/zero"}))
        self.refuses("wai-certify set.json --root /dev", "/members/g.whg1", "a device")

    def test_so_is_a_role_graph(self) -> None:
        graph = relu_chain()
        self.write("g.whg1", graph)
        role = f"{set_digest({'g.whg1': graph})}/g.whg1"
        (self.folder / role).parent.mkdir()
        os.mkfifo(self.folder / role)
        self.write("set.json", graph_set({"g.whg1": "g.whg1"}, roles=[role]))
        self.refuses("wai-certify set.json", "a pipe")

    def test_so_is_the_set_json_of_a_folder(self) -> None:
        os.mkfifo(self.folder / "set.json")
        self.refuses("wai-certify .", "a pipe")


class FolderSearch(Case):
    def litter(self, folder: str) -> None:
        """Adds link cycles, and files that are none of ours."""
        self.expect(0, f"cd {folder} && mkdir -p a/b && ln -s .. a/up && ln -s ../.. a/b/top && "
                       "ln -s . here && ln -s loop loop && ln -s nowhere dangling && mkfifo pipe "
                       "pipe.json && ln -s /dev/zero zero.json")
        for name, content in [("empty", b""), ("cut.json", b'{"a": ['), ("list.json", b"[1]"),
                              ("deep.json", b"[" * 100_000), ("noise.bin", bytes(range(256))),
                              ("package.json", b'{"name": "x", "members": ["y"]}'),
                              ("settings.json", b'// mine\n{"a": 1,}'), ("WHG.txt", b"WHGs are")]:
            self.write(f"{folder}/{name}", content)
        os.truncate(self.write(f"{folder}/video.mp4", b"\0\0\0 ftyp"), 5 * 2**30)
        os.truncate(self.write(f"{folder}/data.json", b"[1, 2, 3"), 3 * 2**30)

    def test_check(self) -> None:
        self.copy(FIXTURES / "example", "models/example")
        self.litter("models")
        self.litter("models/example")
        self.expect(3, f"{LIMITED}wai-certify check models", "4 undetermined, 1 holding", "leads nowhere")
        self.expect(0, f"{LIMITED}wai-certify check models --exclude loop --exclude dangling", "1 set and 1 graph")
        for name in ("x.whg1", "x.cert.json", "x.set.json"):
            self.refuses(f"mkfifo models/{name}; wai-certify check models", name, "a pipe")

    def test_conformance(self) -> None:
        self.write("suite/vectors/relu.jsonl", (CONFORMANCE / "vectors/relu.jsonl").read_bytes())
        self.litter("suite")
        self.expect(0, "wai-certify conformance suite", "6 of 6 vectors passed")
        os.mkfifo(self.folder / "suite/vectors/pipe.jsonl")
        self.refuses("wai-certify conformance suite", "a pipe", "6 of 6 vectors passed")


class Quoting(Case):
    def test_no_message_quotes_a_member(self) -> None:
        secrets = ["hunter2", "password=hunter2\n", '{"password": "hunter2"}', '{"a": hunter2}',
                   '{"layers": "hunter2", "pmf": "hunter2"}', '["hunter2", "hunter2\\x"]',
                   '{"layers": [{"in_ch": "hunter2"}]}', '{"a": "hunter2"} hunter2']
        for name, member in [("int_synth_acc32", "int_synth.json"), ("jpegai_acc32", "norm.json"),
                             ("whm1_0", "h_s.whm"), ("wmb1_0", "model.wmb")]:
            self.copy(SETS / name, name)
            for secret in secrets:
                self.write(f"{name}/{member}", secret)
                self.assertNotIn("hunt", self.refuses(f"wai-certify {name}", member).err)

    def test_a_long_or_active_text_is_cut_and_escaped(self) -> None:
        self.write("g.whg1", relu_chain())
        # A false claim fails, unless it is a path past the limit. All else is refused.
        for text, status_as_role in (("a" * MIB, 2), ("\x1b[2J\n::error::\u202e", 1)):
            for manifest, status in ((graph_set({"g.whg1": text}), 2), (graph_set({text: "g.whg1"}), 2),
                                     (graph_set({text + ".whg1": "none"}), 2),
                                     (graph_set({"g.whg1": "g.whg1"}, lowering=text), 2),
                                     (graph_set({"g.whg1": "g.whg1"}, set_sha256=text), 1),
                                     (graph_set({"g.whg1": "g.whg1"}, roles=[text]), status_as_role)):
                self.write("set.json", manifest)
                result = self.shell("wai-certify set.json")
                with self.subTest(json.dumps(manifest).replace("a" * MIB, "aaa")):
                    self.assertEqual(result.status, status)
                    self.assertLess(len(result.err), 10_000)
                    self.assertNotRegex(result.err, "\x1b|\u202e|\n::")


class LinearCost(Case):
    def test_an_integer_of_a_million_digits(self) -> None:
        digits = "9" * 1_000_000
        for file, command, _ in prepared(self, MEMBERS):
            text = json.dumps(self.load(file))
            start = text.rindex(", ", 0, text.index("]")) + 2
            self.write(file, text[:start] + digits + text[text.index("]"):])
            self.assertLess(len(self.refuses(command, "outside the allowed range").err), 500)
        self.write("g.whg1", relu_chain())
        self.write("in.json", {"inputs": [{"shape": [1, 1, 1], "data": [digits]}]})
        self.assertLess(len(self.refuses("wai-certify run g.whg1 -i in.json", "outside").err), 500)
        self.copy(SETS / "world_0")
        self.change("set.json", c=digits)
        self.assertLess(len(self.refuses("wai-certify .", "outside the allowed range").err), 500)

    def test_a_file_that_many_members_name_is_read_once(self) -> None:
        self.copy(FIXTURES / "example")
        self.write("large", bytes(4 * MIB))
        self.expect(0, "ln large hard && ln -s large soft")
        paths = ["large", "./large", "hard", "soft"]
        unused = {f"unused{i}": paths[i % 4] for i in range(200)}
        self.change("set.json", members=self.load("set.json")["members"] | unused)
        self.assertLess(self.bytes_read_by("wai-certify ."), 8 * MIB)

    def test_so_is_a_graph_that_many_roles_name(self) -> None:
        graph = wide_conv(4 * MIB)
        self.write("g.whg1", graph)
        names = [f"{i:03}.whg1" for i in range(200)]
        digest = set_digest(dict.fromkeys(names, graph))
        (self.folder / digest).mkdir()
        for name in names:
            (self.folder / digest / name).symlink_to("../g.whg1")
        roles = [f"{digest}/{name}" for name in names]
        self.write("set.json", graph_set(dict.fromkeys(names, "g.whg1"), roles=roles))
        self.assertLess(self.bytes_read_by("wai-certify ."), 12 * MIB)

    def test_so_is_a_file_that_many_entries_name(self) -> None:
        graph = wide_conv(4 * MIB)
        digest = set_digest({"g.whg1": graph})
        self.write("g.whg1", graph)
        self.write(f"{digest}/g.whg1", graph)
        self.write("index.json", {"sets": [
            graph_set({"g.whg1": "./" * i + "g.whg1"}, name=f"n{i}", capability=f"example.{i}",
                      set_sha256=digest, roles=[f"{digest}/g.whg1"]) for i in range(100)]})
        self.assertLess(self.bytes_read_by("wai-certify conformance index.json"), 12 * MIB)
        self.assertLess(self.bytes_read_by("wai-certify check .", status=1), 12 * MIB)

    def test_entries_that_share_files_keep_their_own_certificates(self) -> None:
        self.copy(SETS / "whm1_0", "files")
        self.write("files/note", "in the digest, and not read")
        both = {"g_s.whm": "files/g_s.whm", "h_s.whm": "files/h_s.whm"}
        entries = [{"name": f"n{i}", "lowering": "whm1/1", "capability": capability, "members": members}
                   for i, (capability, members) in enumerate([
                       ("a", both), ('a longer "one"', both), ("wai.splat.int_codec", both),
                       ("a", both | {"note": "files/note"}), ("a", both | {"h_s.whm": "files/g_s.whm"})])]
        for entry in entries:
            self.write("one", entry)
            self.expect(0, f"wai-certify one -o {entry['name']}.json && rm one")
        self.write("index.json", {"sets": entries})
        self.expect(0, "wai-certify check . --exclude files", "5 sets and 9 graphs")

    def test_each_of_many_bad_entries_is_placed(self) -> None:
        self.write("index.json", '{"sets": [' + ",\n".join(['{"é": 1, "role": 2}'] * 1000) + "]}")
        findings = json.loads(self.refuses("wai-certify conformance index.json --format json").out)
        self.assertEqual(len(findings["findings"]), 1000)
        for i, finding in list(enumerate(findings["findings"]))[1:]:
            self.assertIn(f"/sets/{i}/role (line {i + 1}, column 18)", finding["message"])

    def test_a_repeated_graph_is_certified_as_a_copy_would_be(self) -> None:
        narrow, wide = relu_chain(3), (FIXTURES / "audit-cases/int16-517-terms.whg1").read_bytes()
        graphs = {"a.whg1": narrow, 'b"é.whg1': wide, "c-longer.whg1": narrow, "d.whg1": wide}
        for name, graph in graphs.items():
            self.write(name, graph)
        self.write("set.json", graph_set({name: name for name in graphs}))
        of_copies = self.expect(0, "wai-certify .")
        self.write("set.json", graph_set(dict(zip(graphs, ["a.whg1", 'b"é.whg1'] * 2))))
        self.assertEqual(self.shell("wai-certify ."), of_copies)

    def test_counts_in_the_billions_cost_nothing(self) -> None:
        self.write("g.whg1", relu_chain(1000, channels=2**32 - 1))
        self.expect(0, "wai-certify g.whg1", "1000 nodes")


if __name__ == "__main__":
    unittest.main()
