"""A set.json or an index cannot make the program open a file outside the root."""

import shutil
import unittest
from typing import Any

from harness import Case, graph_set, relu_chain, sha256

GRAPH = relu_chain()
DIGEST = sha256(GRAPH)
SECRET = b'{"layers": [{"in_ch": -31337}]}'
SET_COMMANDS = ["set.json", "check .", "check set.json", "explain set.json",
                "audit set.json --target acc32", "run set.json --input ../../in.json"]
INDEX_COMMANDS = ["check .", "check index.json", "conformance index.json"]


class RootCase(Case):
    """The commands run in top/model, and top/outside lies beside it."""

    def setUp(self) -> None:
        super().setUp()
        self.write("top/model/graph.bin", GRAPH)
        self.write(f"top/model/{DIGEST}/g.whg1", GRAPH)
        self.write("in.json", {"inputs": [{"shape": [1, 1, 1], "data": [1]}]})
        self.describe()
        self.write("top/model/cert.json", self.expect(0, "wai-certify top/model").out)

    def describe(self, member: str = "graph.bin", graphs: str = ".", index: bool = False) -> list[str]:
        """Writes the set.json or the index, and gives the command lines that read it."""
        entry = graph_set({"g.whg1": member}, name="cert", set_sha256=DIGEST,
                          roles=[f"{graphs}/{DIGEST}/g.whg1"])
        for name in ("set.json", "index.json"):
            (self.folder / "top/model" / name).unlink(missing_ok=True)
        self.write(f"top/model/{'index' if index else 'set'}.json", {"sets": [entry]} if index else entry)
        return [f"cd top/model && wai-certify {words}" for words in (INDEX_COMMANDS if index else SET_COMMANDS)]

    def fill_outside(self, content: bytes) -> None:
        self.write("top/outside/file", content)
        self.write(f"top/outside/{DIGEST}/g.whg1", content)


class Refused(RootCase):
    def tells_nothing(self, lines: list[str]) -> None:
        for line in lines:
            with self.subTest(line):
                self.fill_outside(SECRET)
                result = self.refuses(line, "--root")
                for part in ("31337", sha256(SECRET)[:8]):
                    self.assertNotIn(part, result.out + result.err)
                shutil.rmtree(self.folder / "top/outside")
                self.assertEqual(self.shell(line), result)

    def test_a_member_or_a_role_graph_in_each_command(self) -> None:
        for index in (False, True):
            self.tells_nothing(self.describe(member="../outside/file", index=index))
            self.tells_nothing(self.describe(graphs="../outside", index=index))

    def test_each_way_out(self) -> None:
        # The links are in a dot folder, so that only the set.json leads to them, and no search.
        self.expect(0, "mkdir top/model/.to && cd top/model/.to && ln -s ../../outside/file file && "
                       "ln -s file twice && ln -s ../../outside folder && ln -s ../.. top && "
                       f"ln -s {self.folder}/top/outside absolute")
        for member in (".to/file", ".to/twice", "..\\outside\\file", "../outside", "../outside/file/below",
                       "../outside/../model/graph.bin", ".to/folder/../model/graph.bin"):
            with self.subTest(member):
                self.tells_nothing(self.describe(member=member)[:2])
        for folder in (".to/folder", ".to/top/outside", ".to/absolute", ".to/../../outside",
                       f"{self.folder}/top/outside"):
            with self.subTest(folder):
                self.tells_nothing(self.describe(member=f"{folder}/file")[:1])
                self.tells_nothing(self.describe(graphs=folder)[:1])
        self.tells_nothing(self.describe(graphs="../outside/../model")[:2])

    def test_a_link_too_deep_for_the_system_to_name(self) -> None:
        half = "/".join(["d" * 250] * 9)
        self.expect(0, f"mkdir top/model/.to && cd top/model/.to && for step in 1 2; do mkdir -p {half} && "
                       f"ln -s {half} down && cd {half}; done && ln -s {self.folder}/top/outside/file file")
        self.tells_nothing(self.describe(member=".to/down/down/file")[:1])

    def test_a_member_that_a_lowering_would_quote_or_only_hash(self) -> None:
        manifests: list[dict[str, Any]] = [
            graph_set({"int_synth.json": "../outside/file"}, lowering="int_synth/1"),
            graph_set({"int_synth.json": "weights", "notes": "../outside/file"}, lowering="int_synth/1")]
        self.write("top/model/weights", {"layers": [
            {"in_ch": 1, "out_ch": 1, "k": 1, "stride": 1, "pad": 0, "weight": [1], "bias": [0]}]})
        for manifest in manifests:
            self.write("top/model/set.json", manifest)
            self.tells_nothing(["wai-certify top/model", "wai-certify check top/model --format json"])

    def test_a_folder_whose_name_only_starts_with_the_roots(self) -> None:
        self.write("top/model-2/file", GRAPH)
        self.refuses(self.describe(member="../model-2/file")[0], "--root")

    def test_the_file_is_not_read(self) -> None:
        self.write("top/outside/file", bytes(2**23))
        self.assertLess(self.bytes_read_by(self.describe(member="../outside/file")[1], status=2), 2**22)

    def test_nothing_is_updated(self) -> None:
        self.fill_outside(relu_chain(2))
        for paths in ({"member": "../outside/file"}, {"graphs": "../outside"}):
            self.describe(**paths)
            self.refuses_and_changes_nothing("wai-certify check top/model --update", "--root")


class WhereTheRootIs(RootCase):
    def setUp(self) -> None:
        super().setUp()
        self.fill_outside(GRAPH)
        shutil.rmtree(self.folder / "top/model" / DIGEST)
        (self.folder / "top/model/graph.bin").unlink()

    def describe_outside(self, index: bool = False) -> list[str]:
        return self.describe("../outside/file", "../outside", index)

    def test_the_option(self) -> None:
        for line in self.describe_outside():
            self.expect(0, f"{line} --root ..")
        self.refuses("wai-certify top/model --root top/model", "--root")
        self.expect(0, "ln -s top link && wai-certify top/model --root link && wai-certify link/model --root top")

    def test_the_option_is_also_where_the_paths_of_an_index_start(self) -> None:
        for line in self.describe("outside/file", "outside", index=True):
            self.expect(0, f"{line} --root ..")

    def test_the_top_of_a_git_work_tree(self) -> None:
        (self.folder / "top/.git").mkdir()
        for index in (False, True):
            for line in self.describe_outside(index):
                self.expect(0, line)

    def test_a_work_tree_whose_git_entry_is_a_file(self) -> None:
        self.write("top/.git", "gitdir: elsewhere\n")
        self.expect(0, self.describe_outside()[0])

    def test_the_nearest_work_tree_counts(self) -> None:
        self.describe_outside()
        self.expect(0, "mkdir .git top/model/.git")
        self.refuses("wai-certify top/model", "--root")
        self.refuses("wai-certify check top", "--root")

    def test_the_option_comes_before_the_work_tree(self) -> None:
        self.describe_outside()
        (self.folder / "top/.git").mkdir()
        self.refuses("wai-certify check top/model --root top/model", "--root")

    def test_a_higher_folder_that_is_searched(self) -> None:
        for index in (False, True):
            self.describe_outside(index)
            self.expect(0, "wai-certify check top", "1 set and 1 graph")
            self.refuses("cd top && wai-certify check model", "--root")

    def test_the_working_folder_for_a_set_from_a_pipe(self) -> None:
        self.describe("outside/file", "outside")
        self.expect(0, "cd top && cat model/set.json | wai-certify -")
        self.describe_outside()
        for line in ("cat set.json | wai-certify -", "wai-certify <(cat set.json)"):
            self.refuses(f"cd top/model && {line}", "--root")
            self.expect(0, f"cd top/model && {line} --root ..")

    def test_a_path_may_wander_inside_the_root(self) -> None:
        self.write("top/model/graph.bin", GRAPH)
        self.write(f"top/model/{DIGEST}/g.whg1", GRAPH)
        self.expect(0, "cd top/model && mkdir below && ln -s ../graph.bin below/link")
        for member in ("below/../graph.bin", "below/link", f"{self.folder}/top/model/graph.bin"):
            self.expect(0, self.describe(member=member)[0])


if __name__ == "__main__":
    unittest.main()
