"""What these tests share. Each takes the program's path as its first argument."""

import hashlib
import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any, NamedTuple

PROGRAM = Path(sys.argv.pop(1)).resolve()
ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures"
SETS = FIXTURES / "corpus" / "sets"
SECONDS_UNTIL_HUNG = 300

# A sanitizer reserves terabytes of address space, and is slow on large files.
SANITIZED = any(name in PROGRAM.read_bytes() for name in (b"__asan_init", b"__tsan_init"))
unless_sanitized = unittest.skipIf(SANITIZED, "not under a sanitizer")
LIMITED = "" if SANITIZED else "ulimit -v 1000000; "


class Result(NamedTuple):
    status: int
    out: str
    err: str


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def canonical(document: Any) -> str:
    return json.dumps(document, separators=(",", ":"), sort_keys=True, ensure_ascii=False)


def relu_chain(nodes: int = 1, channels: int = 1) -> bytes:
    """A WHG1 graph whose input lies in [-128, 127]."""
    relu = struct.Struct("<4B3I")
    return b"".join([
        struct.pack("<4s2B2x2I3H2xI4x", b"WHG1", 1, 1, nodes + 1, nodes, 1, 1, 0, 2**26),
        bytes(32),
        struct.pack("<I", nodes),
        struct.pack("<IbB2x2q", channels, -128, 2, -128, 127),
        struct.pack("<IbB2x2q", channels, -128, 0, 0, 0) * nodes,
        *(relu.pack(0x0C, 1, 1, 0, node, node + 1, 0) for node in range(nodes)),
    ])


def wide_conv(weights: int) -> bytes:
    """A WHG1 graph of one node, with that many weights of one byte each."""
    parameters = struct.pack("<8IB3x", 1, 1, 1, 1, 1, 0, 0, 1, 1) + bytes([0, 0, 0, 1, 0, 0, 0, 0, 0])
    return b"".join([
        relu_chain(1, weights)[:92],
        struct.pack("<IbB2x2q", 1, -128, 0, 0, 0),
        struct.pack("<4B3I", 0x01, 1, 1, 0, 0, 1, len(parameters) + weights),
        parameters,
        b"\1" * weights,
    ])


def graph_set(members: dict[str, str], **further: Any) -> dict[str, Any]:
    return {"capability": "example.graphs", "lowering": "whg1/1", "members": members, **further}


def set_digest(members: dict[str, bytes], separator: str = " ") -> str:
    digests = {content: sha256(content) for content in set(members.values())}
    if len(members) == 1:
        return digests.popitem()[1]
    return sha256("".join(f"{digests[members[name]]}{separator}{name}\n" for name in sorted(members)).encode())


class Case(unittest.TestCase):
    """Each test works in a scratch folder of its own."""

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.folder)

    def write(self, name: str, content: bytes | str | dict[str, Any] | list[Any]) -> Path:
        if not isinstance(content, bytes | str):
            content = json.dumps(content)
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def load(self, name: str) -> Any:
        return json.loads(self.read(name))

    def change(self, name: str, /, **members: Any) -> None:
        self.write(name, self.load(name) | members)

    def copy(self, source: Path, name: str = ".") -> None:
        for file in source.rglob("*"):
            if file.is_file():
                self.write(f"{name}/{file.relative_to(source)}", file.read_bytes())

    def files(self, name: str = ".") -> dict[str, bytes]:
        top = self.folder / name
        return {str(file.relative_to(top)): file.read_bytes()
                for file in top.rglob("*") if file.is_file() and not file.is_symlink()}

    def shell(self, line: str) -> Result:
        environment = {**os.environ, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
        environment.pop("CI", None)
        done = subprocess.run(["bash", "-o", "pipefail", "-c", line], cwd=self.folder,
                              env=environment, stdin=subprocess.DEVNULL, capture_output=True,
                              timeout=SECONDS_UNTIL_HUNG)
        return Result(done.returncode, done.stdout.decode(), done.stderr.decode())

    def expect(self, status: int, line: str, *words: str) -> Result:
        """The line ends with that status, and prints each of the words."""
        result = self.shell(line)
        printed = result.out + result.err
        self.assertEqual(result.status, status, f"{line}\n{printed[:2000]}")
        for word in words:
            self.assertTrue(word in printed, f"{line}\nprints no {word!r}:\n{printed[:2000]}")
        return result

    def refuses(self, line: str, *words: str) -> Result:
        return self.expect(2, line, *words)

    def refuses_and_changes_nothing(self, line: str, *words: str) -> Result:
        before = self.files()
        result = self.refuses(line, *words)
        self.assertEqual(self.files(), before, line)
        return result

    def make_work_tree(self) -> None:
        """Makes the whole scratch folder the root, without naming it to any command."""
        (self.folder / ".git").mkdir()

    def bytes_read_by(self, line: str, status: int = 0) -> int:
        if not Path("/proc/self/io").exists():
            self.skipTest("this kernel does not count the bytes that a process reads")

        def count(command: str, expected: int) -> int:
            return int(self.expect(expected, f"{command} > /dev/null; status=$?; cat /proc/$$/io; exit $status").out.split()[1])

        # A build that counts coverage reads its own counters in every run.
        return count(line, status) - count("wai-certify --version", 0)
