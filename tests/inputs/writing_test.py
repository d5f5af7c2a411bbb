"""Files are written whole or not at all, and only where the user said."""

import fcntl
import os
import signal
import subprocess
import unittest
from pathlib import Path

from harness import FIXTURES, PROGRAM, SECONDS_UNTIL_HUNG, Case, graph_set, relu_chain, set_digest

GRAPH = relu_chain()


class StaysInside(Case):
    def setUp(self) -> None:
        super().setUp()
        self.write("model/g.whg1", GRAPH)
        self.write("outside/g.whg1", "precious")
        self.write("model/set.json", graph_set({"g.whg1": "g.whg1"}))
        self.digest = set_digest({"g.whg1": GRAPH})

    def test_a_role_cannot_climb(self) -> None:
        for role in ("../../outside/g", "a/../../../outside/g"):
            self.write("model/set.json", graph_set({"!.whg1": "g.whg1", f"{role}.whg1": "g.whg1"}))
            self.refuses_and_changes_nothing("wai-certify model --emit-graphs out", "lead out")

    def test_an_absolute_role_stays_below(self) -> None:
        self.write("model/set.json", graph_set({f"{self.folder}/outside/g.whg1": "g.whg1"}))
        self.expect(0, "wai-certify model --emit-graphs out")
        self.assertEqual(list(self.files("out").values()), [GRAPH])
        self.assertEqual(self.files("outside"), {"g.whg1": b"precious"})

    def test_no_link_is_followed(self) -> None:
        for links in (f"ln -s ../outside out/{self.digest}",
                      f"mkdir out/{self.digest}; ln -s ../../outside/g.whg1 out/{self.digest}",
                      f"mkdir out/{self.digest}; ln -s ../../outside/new out/{self.digest}/g.whg1"):
            self.expect(0, f"rm -rf out; mkdir out; {links}")
            self.refuses_and_changes_nothing("wai-certify model --emit-graphs out", "is a link")

    def test_a_hard_link_is_replaced_and_not_written_through(self) -> None:
        self.expect(0, f"mkdir -p out/{self.digest}; ln outside/g.whg1 out/{self.digest}")
        self.expect(0, "wai-certify model --emit-graphs out")
        self.assertEqual(self.files("outside"), {"g.whg1": b"precious"})

    def test_a_member_is_not_written_over(self) -> None:
        self.expect(0, "ln -s model/g.whg1 link")
        for output in ("model/g.whg1", "model/set.json", "link"):
            self.refuses_and_changes_nothing(f"wai-certify model -o {output}", "is not written over")
        graphs = {"a.whg1": GRAPH, "b.whg1": relu_chain(2)}
        where_a_goes = f"{set_digest(graphs)}/a.whg1"
        self.write(f"model/{where_a_goes}", graphs["b.whg1"])
        self.write("model/set.json", graph_set({"a.whg1": "g.whg1", "b.whg1": where_a_goes}))
        self.refuses_and_changes_nothing("wai-certify model --emit-graphs model", "is not written over")

    def test_witnesses(self) -> None:
        self.write("acme.json", {"tensor": "s4", "operators": {"supported": ["relu"]}})
        audit = "wai-certify audit model --target acme.json --witness-dir out"
        self.write("model/set.json", graph_set({"../outside/g.whg1": "g.whg1"}))
        before = self.files()
        self.expect(1, audit)
        witness = next(iter(self.files("out")))
        self.assertEqual({Path(name).parent.name for name in self.files().keys() - before}, {"out"})
        self.expect(0, f"ln -sf ../outside/g.whg1 out/{witness}")
        self.refuses_and_changes_nothing(audit, "is a link")
        self.expect(0, f"rm out/{witness} && cp model/g.whg1 out/{witness}")
        self.write("model/set.json", graph_set({"../outside/g.whg1": f"../out/{witness}"}))
        before = self.files()
        self.expect(1, f"{audit} --root .")
        self.assertLess(before.items(), self.files().items())
        self.assertEqual({Path(name).parent.name for name in self.files().keys() - before}, {"out"})

    def update_refuses(self, *words: str) -> None:
        """It may write what is in order, but nothing outside and no member."""
        before = self.files("outside")
        self.refuses("wai-certify check model --update", *words)
        self.assertEqual(self.files("outside"), before)
        self.assertEqual((self.folder / "model/g.whg1").read_bytes(), GRAPH)
        self.assertEqual({file.name for file in self.folder.iterdir()} - {".git"}, {"model", "outside"})

    def test_update_and_the_paths_of_roles(self) -> None:
        self.make_work_tree()
        self.expect(0, "ln -s ../outside model/link")
        old = "0" * 64
        self.write(f"outside/{old}/g.whg1", relu_chain(2))
        for folder in ("../outside", "link", f"{self.folder}/outside", "new/../../outside",
                       "new/../link"):
            with self.subTest(folder):
                self.change("model/set.json", roles=[f"{folder}/{old}/g.whg1"])
                self.update_refuses("--update")
        self.write("model/set.json", graph_set({"../../outside/g.whg1": "g.whg1"}, roles=[]))
        self.update_refuses("lead out")

    def test_update_and_the_names_of_entries(self) -> None:
        (self.folder / "model/set.json").unlink()
        for name in ("../outside/new", f"{self.folder}/outside/new", "index", "a\0b"):
            with self.subTest(name):
                self.write("model/index.json", {"sets": [graph_set({"g.whg1": "g.whg1"}, name=name)]})
                self.update_refuses("--update")

    def test_update_and_a_linked_certificate(self) -> None:
        self.write("outside/stale", (FIXTURES / "example/cert.json").read_bytes())
        for target in ("../outside/stale", "../outside/new", "../outside/g.whg1", "g.whg1"):
            with self.subTest(target):
                self.expect(0, f"ln -sf {target} model/cert.json")
                self.update_refuses("cert.json")

    def test_update_and_a_linked_set(self) -> None:
        self.make_work_tree()
        self.write("outside/set.json", graph_set({"g.whg1": "../model/g.whg1"}, set_sha256="0" * 64))
        self.expect(0, "ln -sf ../outside/set.json model/set.json")
        self.update_refuses("outside the folders")

    def test_update_and_a_member_in_the_way(self) -> None:
        stale = (FIXTURES / "example/cert.json").read_bytes()
        self.copy(FIXTURES / "example", "model")
        self.change("model/set.json", members={"int_synth.json": "int_synth.json", "x": "cert.json"})
        self.update_refuses("is not written over")
        self.assertEqual((self.folder / "model/cert.json").read_bytes(), stale)


class WholeOrNothing(Case):
    def setUp(self) -> None:
        super().setUp()
        self.write("g.whg1", relu_chain(2000))
        self.write("out/file", "old")

    def commands(self) -> list[str]:
        """Each prints more than a pipe holds."""
        self.write("in.json", {"inputs": [{"shape": [1, 1, 1], "data": [1]}]})
        self.write("bad.jsonl", "{}\n" * 1000)
        return ["wai-certify g.whg1", "wai-certify run g.whg1 --input in.json --trace",
                "wai-certify conformance bad.jsonl --format json", "wai-certify explain g.whg1 --format json",
                "wai-certify audit g.whg1 --target acc32 --format html --time-limit 0"]

    def test_an_output_that_is_a_link_stays_one(self) -> None:
        self.copy(FIXTURES / "example", "m")
        self.expect(0, "ln -s real.json link.json && wai-certify m -o link.json && test -L link.json")
        self.assertEqual(self.read("real.json"), self.read("m/cert.json"))

    def test_the_umask_alone_decides_who_may_use_a_new_file(self) -> None:
        self.copy(FIXTURES / "example", "m")
        for umask, modes in (("0", "666 777 666"), ("027", "640 750 640")):
            line = f"umask {umask} && wai-certify m -o {umask}.json --emit-graphs {umask} && stat -c %a {umask}.json {umask} {umask}/*/*"
            self.assertEqual(self.expect(0, line).out.split(), modes.split())

    def test_a_full_disk(self) -> None:
        for command in self.commands():
            self.refuses(f"{command} > /dev/full", "No space left")
            # Past this limit a write stops short and then fails, as on a disk that fills up.
            for file in ("file", "new"):
                self.refuses(f"ulimit -f 8; {command} -o out/{file}", f"out/{file}: cannot be written")
            self.assertEqual(self.files("out"), {"file": b"old"})
        self.refuses("ulimit -f 8; wai-certify g.whg1 --emit-graphs graphs", "cannot be written")
        self.assertEqual(self.files("graphs"), {})
        self.write("tree/g.whg1", relu_chain(2000))
        self.refuses("ulimit -f 8; wai-certify check tree --update", "cannot be written")
        self.assertEqual(list(self.files("tree")), ["g.whg1"])
        self.refuses("wai-certify check tree > /dev/full", "No space left")
        self.refuses("wai-certify --help > /dev/full", "No space left")

    def test_a_closed_pipe(self) -> None:
        for command in self.commands():
            self.refuses(f"{command} | head -c 1", "Broken pipe")
        self.refuses("wai-certify g.whg1 >&-", "standard output: cannot be written")

    def test_a_closed_standard_error_does_not_spill_into_a_file(self) -> None:
        whole = self.expect(0, "wai-certify g.whg1").out.encode()
        self.expect(0, "wai-certify g.whg1 -o out/file <&- >&- 2>&-")
        self.assertEqual(self.files("out"), {"file": whole})

    def kill_at_first_write(self, folder: str, *words: str) -> None:
        """The kernel sends SIGKILL from within the program's first write to a file of the folder."""
        if not Path("/proc/sys/fs/dir-notify-enable").exists():
            self.skipTest("this kernel sends no signal when a folder's files change")
        watched = os.open(self.folder / folder, os.O_RDONLY)
        self.addCleanup(os.close, watched)

        def watch() -> None:
            fcntl.fcntl(watched, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(watched, fcntl.F_NOTIFY, fcntl.DN_MODIFY)

        done = subprocess.run([PROGRAM, *words], cwd=self.folder, env={}, capture_output=True,
                              pass_fds=[watched], preexec_fn=watch, timeout=SECONDS_UNTIL_HUNG)
        self.assertEqual(done.returncode, -signal.SIGKILL, done.stderr)

    def lasting_files(self, folder: str) -> dict[str, bytes]:
        return {name: content for name, content in self.files(folder).items()
                if not name.startswith(".wai-certify-")}

    def test_a_kill(self) -> None:
        for file in ("file", "new"):
            self.kill_at_first_write("out", "g.whg1", "-o", f"out/{file}")
            self.assertEqual(self.lasting_files("out"), {"file": b"old"})

    def test_an_update_that_was_killed_can_be_run_again(self) -> None:
        self.write("tree/g.whg1", GRAPH)
        self.kill_at_first_write("tree", "check", "tree", "--update")
        self.assertEqual(self.lasting_files("tree"), {"g.whg1": GRAPH})
        self.expect(0, "wai-certify check tree --update")
        self.assertEqual(set(self.lasting_files("tree")), {"g.whg1", "g.cert.json"})

    def test_a_temporary_file_is_no_certificate_and_no_model(self) -> None:
        self.copy(FIXTURES / "example", "model")
        true = self.files("model")
        for number, content in enumerate([true["cert.json"], true["cert.json"][:300], true["set.json"], GRAPH]):
            self.write(f"model/.wai-certify-1-{number}", content)
        self.expect(0, "wai-certify check model", "1 set and 1 graph")
        (self.folder / "model/cert.json").unlink()
        for path in ("model", "model/set.json"):
            self.expect(1, f"wai-certify check {path}", "no certificate was found")
        self.expect(0, "wai-certify check model --update")
        self.assertEqual(self.lasting_files("model"), true)


if __name__ == "__main__":
    unittest.main()
