"""An output that names an open stream is written into it, and the log behind the stream stays."""

import unittest

from harness import FIXTURES, Case, relu_chain
from json_inputs import CONFORMANCE

CERTIFICATE = (FIXTURES / "example/cert.json").read_text()


class Streams(Case):
    def setUp(self) -> None:
        super().setUp()
        self.copy(FIXTURES / "example", "model")

    def logs(self, command: str, name: str, stream: int, output: str = CERTIFICATE) -> None:
        for redirection, kept in ((">>", "old\n"), (">", "")):
            with self.subTest(f"{command} -o {name} {stream}{redirection} log"):
                self.write("log", "old\n")
                self.expect(0, f"{{ echo before >&{stream} && wai-certify {command} -o {name} && "
                               f"echo after >&{stream}; }} {stream}{redirection} log")
                self.assertEqual(self.read("log").decode(), f"{kept}before\n{output}after\n")

    def test_each_name_of_a_stream(self) -> None:
        for name, stream in [("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/1", 1), ("/dev/fd/2", 2),
                             ("/dev/fd/3", 3), ("/proc/self/fd/2", 2), ("/proc/self/fd/7", 7),
                             ("/dev/./stdout", 1)]:
            self.logs("-q model", name, stream)

    def test_a_link_to_one(self) -> None:
        self.expect(0, "ln -s /dev/stderr errors && ln -s errors twice && ln -s /dev/fd/3 third")
        for name, stream in [("errors", 2), ("twice", 2), ("third", 3)]:
            self.logs("-q model", name, stream)
            self.assertTrue((self.folder / name).is_symlink())

    def test_the_file_that_a_stream_is_redirected_to(self) -> None:
        (self.folder / "link").symlink_to("log")
        for name, stream in [("log", 1), ("log", 2), ("link", 2)]:
            self.logs("-q model", name, stream)

    def test_each_command(self) -> None:
        self.write("g.whg1", relu_chain())
        self.write("in.json", {"inputs": [{"shape": [1, 1, 1], "data": [1]}]})
        self.write("relu.jsonl", (CONFORMANCE / "vectors/relu.jsonl").read_bytes())
        for command in ("check model", "explain model", "audit g.whg1 --target acc32", "targets fp32",
                        "run g.whg1 --input in.json", "conformance relu.jsonl"):
            self.logs(command, "/dev/stderr", 2, self.expect(0, f"wai-certify {command}").out)

    def test_the_summary_shares_the_log(self) -> None:
        self.expect(0, "wai-certify model -o /dev/stderr 2> log")
        for part in (CERTIFICATE, "acc32: met"):
            self.assertIn(part, self.read("log").decode())

    def test_a_pipe(self) -> None:
        self.assertEqual(self.shell("wai-certify -q model -o /dev/stderr"), (0, "", CERTIFICATE))


if __name__ == "__main__":
    unittest.main()
