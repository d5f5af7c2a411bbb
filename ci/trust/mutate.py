"""Draws mutants of each part of the trusted path by seed, and lists those that no test notices.

Results are kept in the work folder. A second run keeps the kills and tries the survivors again.
A mutant in ci/trust/equivalent.tsv is not tried, and it exits 0 only if no other survives.
"""

import argparse
import hashlib
import json
import os
import queue
import re
import sys
import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mutants import Mutant, mutants_of
from trusted import PARTS, ROOT, trusted_files
from worker import Worker
from workshop import SUITES, Test, Workshop

HEADERS = "Headers"  # of all parts; the others draw from .cpp files
INVALID = "does not compile"
SURVIVED = "survived"

# For the first pattern that a file's path starts with, the tests that are meant for it.
OWN_TESTS = {
    "certifier/import/tflite": "import/tflite/",
    "certifier/import/onnx": "import/onnx/",
    "certifier/import|certifier/set/foreign|certifier/model/omissions|whg1/(expand|origin)": "import",
    "bounds/tight": "tight|audit_(enumeration|command|scale)|explain",
    "certifier/(conditions|target|analysis|audit)": "audit_|target_|verdicts|check/questions",
    "certifier/(certificate|lower/fixed_nodes)": "check_test|certificate_test|check/(gate|changes|forgeries|verdicts)",
    "certifier/check/(policy|requirements|loosened)": "policy|history",
    "whg1|bounds": "whg1/|bounds/(number|profile|specified|weight)|report/|corpus|lowerings",
    "": "report/|certify_command|check_test|claims|json|sets|corpus|inputs/|check/(?!board|fit)",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="ci/mutate", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=40, help="of each part's mutants that compile")
    parser.add_argument("--part", action="append", choices=[*PARTS, HEADERS], help="draw from this part only")
    parser.add_argument("--own-tests", action="store_true", help="try only the tests meant for the file")
    parser.add_argument("--keep-survivors", action="store_true", help="do not try them again")
    parser.add_argument("--folder", type=Path, default=ROOT / "build-mutate")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("cmake_arguments", nargs="*", help="after --, for CMake")
    return parser.parse_args()


def read_log(log: Path) -> dict[str, list]:
    log.touch()
    return {name: rest for name, *rest in map(json.loads, log.read_text().splitlines())}


def add_to_log(log: Path, entries: dict[str, list], name: str, *rest: str | float) -> None:
    entries[name] = list(rest)
    with log.open("a") as out:
        print(json.dumps([name, *rest]), file=out)


class Trials:
    """Tries mutants, on as many workers at once as there are jobs."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.workshop = Workshop(arguments.folder.resolve(), ["-DWAI_UNITY=OFF", *arguments.cmake_arguments],
                                 arguments.jobs)
        self.parts = trusted_files(self.workshop.tree)
        self.workers: queue.Queue[Worker] = queue.Queue()
        for number in range(arguments.jobs):
            self.workers.put(Worker(self.workshop, f"worker-{number}"))
        self.original = Worker(self.workshop, "original")
        for program in self.workshop.links:
            self.original.link(program)
        self.results = read_log(arguments.folder / "results.jsonl")  # each mutant's file and killer
        self.seconds = read_log(arguments.folder / "seconds.jsonl")  # of each test, with no mutant
        self.passed: set[Test] = set()
        self.locks = {test: threading.Lock() for test in self.workshop.tests}

    def require_pass(self, test: Test) -> None:
        """A test that fails with no mutant would seem to kill them all."""
        with self.locks[test]:
            if test in self.passed:
                return
            if (seconds := self.original.seconds_to_pass(test)) is None:
                raise SystemExit(f"error: {test.source} fails with no mutant")
            self.passed.add(test)
            add_to_log(self.arguments.folder / "seconds.jsonl", self.seconds, test.source, seconds)

    def tests_for(self, file: str) -> list[Test]:
        """Its own first, and then by the time that a test takes over a guess at its chance to kill."""
        own = next(tests for files, tests in OWN_TESTS.items() if re.match(files, file))
        results = list(self.results.values())
        same_file = Counter(killer for at, killer in results if at == file)
        nearby = Counter(killer for at, killer in results if Path(at).parent == Path(file).parent)
        suites = SUITES[SUITES.index(file.split("/")[0]):]
        tests = [test for test in self.workshop.tests if test.suite in suites
                 and (re.search(own, test.source) or not self.arguments.own_tests)]
        for test in tests:
            if test.source not in self.seconds:
                self.require_pass(test)

        def order(test: Test) -> tuple[bool, int, float]:
            chance = 1 + 30 * same_file[test.source] + 5 * nearby[test.source]
            # A later suite needs more of a header's holders compiled.
            suite = SUITES.index(test.suite) if file.endswith(".hpp") else 0
            return not re.search(own, test.source), suite, (self.seconds[test.source][0] + 0.3) / chance

        return sorted(tests, key=order)

    def killer_of(self, mutant: Mutant, worker: Worker) -> str:
        worker.start_afresh()
        worker.change(mutant.file, mutant.applied((self.workshop.tree / mutant.file).read_text()))
        header = self.workshop.precompiled_header(without=mutant.file)
        units: dict[Path, list[str]] = defaultdict(list)  # the sources that hold the mutant, by folder
        for source in self.parts:
            if source.endswith(".cpp") and mutant.file in self.workshop.includes(source):
                units[Path(source).parent].append(source)
        for test in self.tests_for(mutant.file):
            for folder in [one for one in units if one.parts[0] in SUITES[:SUITES.index(test.suite) + 1]]:
                if not worker.compile(units.pop(folder), "-include", str(header)):
                    return INVALID
            if worker.seconds_to_pass(test, int(10 + 20 * self.seconds[test.source][0])) is None:
                self.require_pass(test)
                return test.source
        return SURVIVED

    def result_of(self, mutant: Mutant, is_equivalent: bool) -> str:
        _, result = self.results.get(mutant.name, [None, None])
        if is_equivalent:
            return SURVIVED
        if result is None or (result == SURVIVED and not self.arguments.keep_survivors):
            worker = self.workers.get()
            try:
                result = self.killer_of(mutant, worker)
            finally:
                self.workers.put(worker)
            add_to_log(self.arguments.folder / "results.jsonl", self.results, mutant.name, mutant.file, result)
            print(f"{result}: {mutant}", file=sys.stderr)
        return result

    def drawn_from(self, part: str) -> list[Mutant]:
        files = [file for file, own in self.parts.items() if part == (HEADERS if file.endswith(".hpp") else own)]
        mutants = [one for file in files for one in mutants_of(file, (self.workshop.tree / file).read_text())]
        return sorted(mutants, key=lambda one: hashlib.sha256(f"{self.arguments.seed} {one.name}".encode()).digest())


def main() -> int:
    arguments = parse_arguments()
    rows = [row.split("\t") for row in (ROOT / "ci/trust/equivalent.tsv").read_text().splitlines()[1:]]
    equivalent = {row[0]: row[-1] for row in rows}
    trials = Trials(arguments)
    table = ["| Part | Possible mutants | Tried | Killed | Equivalent | Other survivors |", "|---" * 6 + "|"]
    unexplained = 0
    for part in arguments.part or [*PARTS, HEADERS]:
        mutants = trials.drawn_from(part)
        tried: dict[Mutant, str] = {}
        taken = 0
        while batch := mutants[taken:taken + arguments.count - len(tried)]:
            taken += len(batch)
            with ThreadPoolExecutor(arguments.jobs) as pool:
                results = pool.map(lambda one: trials.result_of(one, one.name in equivalent), batch)
                tried |= {mutant: result for mutant, result in zip(batch, results) if result != INVALID}
        survivors = [mutant for mutant, result in tried.items() if result == SURVIVED]
        for mutant in survivors:
            print(f"{mutant}\n    equivalent: {equivalent.get(mutant.name, 'NOT SHOWN')}", flush=True)
        others = sum(mutant.name not in equivalent for mutant in survivors)
        unexplained += others
        table.append(f"| {part} | {len(mutants):,} | {len(tried)} | {len(tried) - len(survivors)} "
                     f"| {len(survivors) - others} | {others} |")
    print("\n".join(table))
    return 1 if unexplained else 0


if __name__ == "__main__":
    sys.exit(main())
