"""A built copy of the project, with no reference data beside it, in which objects are swapped."""

import json
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from mutants import Mutant
from trusted import ROOT

SUITES = ["whg1", "bounds", "report", "certifier"]
HEADERS = "algorithm array filesystem functional future map memory optional ranges set span " \
          "string variant vector fmt/format.h"
PROJECT_HEADERS = " whg1/builder.hpp whg1/load.hpp whg1/refusal.hpp certifier/json/document.hpp"
NOT_RUN = ["ci", "install", "reference"]
MOST_MEMORY = 6 << 30


@dataclass
class Test:
    """The test cases of one source file, in C++ or Python."""

    source: str
    suite: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    seconds: float = 60.0  # of processor time, with no mutant


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def copy_changed(source: Path, target: Path) -> None:
    """Leaves equal files alone, so that a second run rebuilds only what changed."""
    if source.is_dir():
        target.mkdir(parents=True, exist_ok=True)
        for old in target.iterdir():
            if not (source / old.name).exists():
                shutil.rmtree(old) if old.is_dir() else old.unlink()
        for child in source.iterdir():
            copy_changed(child, target / child.name)
    elif not target.exists() or target.read_bytes() != source.read_bytes():
        shutil.copy(source, target)


class Workshop:
    def __init__(self, folder: Path, cmake_arguments: list[str], jobs: int) -> None:
        self.tree = folder / "tree"
        self.build = self.tree / "build"
        self.tree.mkdir(parents=True, exist_ok=True)
        for entry in ROOT.iterdir():
            if entry.name != ".git" and not entry.name.startswith("build") and entry != folder:
                copy_changed(entry, self.tree / entry.name)
        launcher = ["-DCMAKE_CXX_COMPILER_LAUNCHER=ccache"] if shutil.which("ccache") else []
        os.environ["CCACHE_BASEDIR"] = str(self.tree)
        subprocess.run(["cmake", "-S", self.tree, "-B", self.build, "-G", "Ninja",
                        "--log-level=WARNING", *launcher, *cmake_arguments], check=True)
        self.programs = ["wai-certify", *(f"tests/{suite}_tests" for suite in SUITES)]
        for program in self.programs:
            (self.build / program).unlink(missing_ok=True)  # it may hold a mutant
        subprocess.run(["ninja", f"-j{jobs}", *self.programs], cwd=self.build, check=True)

        self.links = {program: self.output("ninja", "-t", "commands", "-s", program)
                      for program in self.programs}
        entries = json.loads((self.build / "compile_commands.json").read_text())
        self.compiles = {os.path.relpath(entry["file"], self.tree): shlex.split(entry["command"])
                         for entry in entries}
        self.precompiled: set[Path] = set()
        self.link_flags: list[str] = []
        self.objects: dict[str, str] = {}  # each swapped object, and the one that it stands for
        self.linked = set(self.programs)
        self.tests = [*self.doctest_files(), *self.scripts()]

    def doctest_files(self) -> Iterator[Test]:
        for suite in SUITES:
            for path in sorted(self.tree.glob(f"tests/{suite}/**/*.cpp")):
                if "TEST_CASE" in path.read_text():
                    source = str(path.relative_to(self.tree))
                    yield Test(source, suite, [str(self.build / f"tests/{suite}_tests"),
                                               f"--source-file=*{source}", "--abort-after=1"])

    def scripts(self) -> Iterator[Test]:
        """The Python tests that drive the program."""
        for test in json.loads(self.output("ctest", "--show-only=json-v1"))["tests"]:
            properties = {one["name"]: one["value"] for one in test.get("properties", [])}
            environment = dict(pair.split("=", 1) for pair in properties.get("ENVIRONMENT", []))
            for word in test.get("command", []):
                source = os.path.relpath(word, self.tree)
                if source.endswith("_test.py") and Path(source).parent.name not in NOT_RUN:
                    yield Test(source, "certifier", test["command"], environment)

    def run_all_tests(self) -> None:
        for test in self.tests:
            start = processor_seconds()
            if not self.passes(test):
                raise SystemExit(f"error: {test.source} fails with no mutant")
            test.seconds = processor_seconds() - start

    def output(self, *command: str) -> str:
        return subprocess.check_output(command, cwd=self.build, text=True)

    def compiler(self, source: str) -> list[str]:
        words = self.compiles[source]
        return [*words[: words.index("-o")], "-O0", "-w", "-pipe", "-D_GLIBCXX_ASSERTIONS"]

    def precompiled_header(self, with_project: bool) -> Path:
        header = self.build / ("project.hpp" if with_project else "standard.hpp")
        if header not in self.precompiled:
            names = (HEADERS + PROJECT_HEADERS if with_project else HEADERS).split()
            header.write_text("".join(f"#include <{name}>\n" for name in names))
            subprocess.run([*self.compiler("whg1/plan.cpp"), header], cwd=self.build, check=True)
            self.precompiled.add(header)
        return header

    def includes(self, file: str) -> set[str]:
        """The project's files that this one is made of, itself among them."""
        found: set[str] = set()
        waiting = [file]
        while waiting:
            if (name := waiting.pop()) not in found and (self.tree / name).exists():
                found.add(name)
                waiting += re.findall(r'#include "(.*)"', (self.tree / name).read_text())
        return found

    def recompile(self, sources: list[str], flags: list[str]) -> bool:
        """Compiles objects that take the place of the library's. False if one does not compile."""
        self.objects, self.linked = {}, set()
        for source in sources:
            swapped = f"swapped-{len(self.objects)}.o"
            self.objects[swapped] = self.compiles[source][self.compiles[source].index("-o") + 1]
            command = [*self.compiler(source), *flags, "-c", str(self.tree / source), "-o", swapped]
            if subprocess.run(command, cwd=self.build, capture_output=True).returncode != 0:
                return False
        return True

    def apply(self, mutant: Mutant, sources: list[str]) -> bool:
        """Recompiles those of the sources that hold the mutant."""
        in_source = mutant.file in sources
        header = self.precompiled_header(with_project=in_source)
        holders = [mutant.file] if in_source else [
            source for source in sources if mutant.file in self.includes(source)]
        path = self.tree / mutant.file
        original, times = path.read_text(), path.stat()
        try:
            path.write_text(mutant.applied(original))
            return self.recompile(holders, ["-include", str(header)])
        finally:
            path.write_text(original)
            os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))

    def link(self, program: str) -> None:
        """The library's swapped objects stand first, so the linker takes no other copy of their code."""
        if program not in self.linked:
            command, first = self.links[program], list(self.link_flags)
            for swapped, original in self.objects.items():
                if original in self.links["wai-certify"]:
                    command = command.replace(original, swapped)
                else:
                    first.append(swapped)
            command = re.sub(r"\S+\.o ", rf"{' '.join(first)} \g<0>", command, count=1)
            subprocess.run(command, shell=True, cwd=self.build, check=True)
            self.linked.add(program)

    def passes(self, test: Test) -> bool:
        """A test that loops runs out of processor time, which a busy machine does not shorten."""
        self.link(f"tests/{test.suite}_tests")
        if test.suite in ("report", "certifier"):
            self.link("wai-certify")
        seconds = int(10 + 20 * test.seconds)

        def set_limits() -> None:
            resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
            resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

        with tempfile.TemporaryDirectory() as scratch, subprocess.Popen(
            test.command, cwd=scratch, env={**os.environ, **test.environment, "TMPDIR": scratch},
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            preexec_fn=set_limits, process_group=0,
        ) as process:
            try:
                # doctest can deadlock in reporting a crash, so its first word of failure is enough.
                failed = any(b" ERROR: " in line for line in process.stdout or [])
                return not failed and process.wait() == 0
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
