"""A built copy of the project, with no reference data beside it, and its tests."""

import json
import os
import re
import shlex
import shutil
import subprocess
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from trusted import ROOT

SUITES = ["whg1", "bounds", "report", "certifier"]
PROGRAM = "wai-certify"
HEADERS = "algorithm array filesystem functional future map memory optional ranges set span " \
          "string variant vector fmt/format.h"
PROJECT_HEADERS = " whg1/builder.hpp whg1/load.hpp whg1/refusal.hpp certifier/json/document.hpp"
NOT_RUN = ["ci", "install", "reference"]


class Test(NamedTuple):
    """The test cases of one source file, in C++ or Python."""

    source: str
    suite: str
    program: str  # that it runs, or that its script is given
    script: tuple[str, ...] = ()
    python_path: str = ""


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
        subprocess.run(["cmake", "-S", self.tree, "-B", self.build, "-G", "Ninja", "--log-level=WARNING",
                        "-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=mold", *cmake_arguments], check=True)
        programs = [PROGRAM, *(f"tests/{suite}_tests" for suite in SUITES)]
        subprocess.run(["ninja", f"-j{jobs}", *programs], cwd=self.build, check=True)

        self.links = {program: self.output("ninja", "-t", "commands", "-s", program) for program in programs}
        entries = json.loads((self.build / "compile_commands.json").read_text())
        self.compiles = {os.path.relpath(entry["file"], self.tree): shlex.split(entry["command"])
                         for entry in entries}
        self.tests = [*self.doctest_files(), *self.scripts()]
        self.precompiling = threading.Lock()
        self.precompiled: set[Path] = set()

    def doctest_files(self) -> Iterator[Test]:
        for suite in SUITES:
            for path in sorted(self.tree.glob(f"tests/{suite}/**/*.cpp")):
                if "TEST_CASE" in path.read_text():
                    yield Test(str(path.relative_to(self.tree)), suite, f"tests/{suite}_tests")

    def scripts(self) -> Iterator[Test]:
        """The Python tests that drive the program, which is their last argument."""
        for test in json.loads(self.output("ctest", "--show-only=json-v1"))["tests"]:
            properties = {one["name"]: one["value"] for one in test.get("properties", [])}
            environment = dict(pair.split("=", 1) for pair in properties.get("ENVIRONMENT", []))
            for word in test.get("command", []):
                source = os.path.relpath(word, self.tree)
                if source.endswith("_test.py") and Path(source).parent.name not in NOT_RUN:
                    yield Test(source, "certifier", PROGRAM, tuple(test["command"][:-1]),
                               environment.get("PYTHONPATH", ""))

    def output(self, *command: str) -> str:
        return subprocess.check_output(command, cwd=self.build, text=True)

    def compiler(self, source: str) -> list[str]:
        words = self.compiles[source]
        return [*words[: words.index("-o")], "-O0", "-w", "-pipe", "-D_GLIBCXX_ASSERTIONS"]

    def object_of(self, source: str) -> str:
        return self.compiles[source][self.compiles[source].index("-o") + 1]

    def precompiled_header(self, without: str) -> Path:
        """The most that can be precompiled when that file may differ from the tree's."""
        with_project = not any(without in self.includes(name) for name in PROJECT_HEADERS.split())
        header = self.build / ("project.hpp" if with_project else "standard.hpp")
        with self.precompiling:
            if header not in self.precompiled:
                names = (HEADERS + PROJECT_HEADERS if with_project else HEADERS).split()
                header.write_text("".join(f"#include <{name}>\n" for name in names))
                subprocess.run([*self.compiler("whg1/plan.cpp"), header], cwd=self.build, check=True)
                self.precompiled.add(header)
        return header

    @cache
    def includes(self, file: str) -> set[str]:
        """The project's files that this one is made of, itself among them."""
        if not (self.tree / file).exists():
            return set()
        return {file}.union(*map(self.includes, re.findall(r'#include "(.*)"', (self.tree / file).read_text())))
