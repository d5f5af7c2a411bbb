"""Draws mutants of the trusted path by seed, and lists those that no test notices.

Results are kept in the work folder. A second run keeps the kills and tries the survivors again.
It exits 1 unless 95% are killed and every survivor is in ci/trust/equivalent.tsv.
"""

import argparse
import hashlib
import json
import os
import sys
from collections import Counter
from pathlib import Path

from mutants import Mutant, mutants_of
from trusted import PARTS, ROOT, trusted_files
from workshop import SUITES, Test, Workshop

LEAST_PERCENT = 95
INVALID = "does not compile"
SURVIVED = "survived"
ONE_OBJECT_A_FILE = ["-DWAI_PRECOMPILE=OFF", "-DWAI_UNITY=OFF"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="ci/mutate", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=200, help="mutants that compile")
    parser.add_argument("--part", action="append", choices=PARTS, help="draw from this part only")
    parser.add_argument("--headers", action="store_true", help="draw from headers too (slow)")
    parser.add_argument("--folder", type=Path, default=ROOT / "build-mutate")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="for the first build")
    parser.add_argument("--keep-survivors", action="store_true", help="do not try them again")
    parser.add_argument("cmake_arguments", nargs="*", help="after --, for CMake")
    return parser.parse_args()


def draw(tree: Path, files: list[str], seed: int) -> list[Mutant]:
    mutants = [one for file in files for one in mutants_of(file, (tree / file).read_text())]
    return sorted(mutants, key=lambda one: hashlib.sha256(f"{seed} {one.name}".encode()).digest())


def likeliest_first(tests: list[Test], file: str, results: dict[str, list[str]]) -> list[Test]:
    """By the time that a test takes, over a guess at its chance to kill a mutant of this file."""
    folder = os.path.dirname(file)
    same_file = Counter(killer for at, killer in results.values() if at == file)
    nearby = Counter(killer for at, killer in results.values() if os.path.dirname(at) == folder)
    suite = file.split("/")[0]

    def cost(test: Test) -> float:
        words = set(Path(test.source).stem.split("_")) & set(Path(file).with_suffix("").parts)
        chance = 1 + 3 * (test.suite == suite) + 10 * len(words)
        chance += 30 * same_file[test.source] + 5 * nearby[test.source]
        return (test.seconds + 0.3) / chance

    return sorted((test for test in tests if test.suite in SUITES[SUITES.index(suite):]), key=cost)


def summarise(tried: dict[Mutant, str], parts: dict[str, str], possible: int) -> int:
    rows = (ROOT / "ci/trust/equivalent.tsv").read_text().splitlines()[1:]
    equivalent = {row.split("\t")[0]: row.split("\t")[-1] for row in rows}
    survivors = [mutant for mutant, result in tried.items() if result == SURVIVED]
    for mutant in survivors:
        print(f"{mutant}\n    equivalent: {equivalent.get(mutant.name, 'NOT SHOWN')}")
    drawn = Counter(parts[mutant.file] for mutant in tried)
    survived = Counter(parts[mutant.file] for mutant in survivors)
    for part in (part for part in PARTS if drawn[part]):
        print(f"{part:30}{drawn[part] - survived[part]:5} of {drawn[part]}")
    killed = len(tried) - len(survivors)
    unexplained = sum(mutant.name not in equivalent for mutant in survivors)
    print(f"Killed {killed} of {len(tried)} ({killed / len(tried):.1%}), drawn from {possible}. "
          f"Survivors not shown to be equivalent: {unexplained}")
    return 0 if unexplained == 0 and 100 * killed >= LEAST_PERCENT * len(tried) else 1


def main() -> int:
    arguments = parse_arguments()
    options = ONE_OBJECT_A_FILE + arguments.cmake_arguments
    workshop = Workshop(arguments.folder.resolve(), options, arguments.jobs)
    workshop.run_all_tests()
    parts = trusted_files(workshop.tree)
    sources = [file for file in parts if file.endswith(".cpp")]
    files = [file for file in (parts if arguments.headers else sources)
             if parts[file] in (arguments.part or PARTS)]
    log = arguments.folder / "results.jsonl"
    log.touch()
    results = {name: rest for name, *rest in map(json.loads, log.read_text().splitlines())}

    mutants = draw(workshop.tree, files, arguments.seed)
    tried: dict[Mutant, str] = {}
    for mutant in mutants:
        if len(tried) == arguments.count:
            break
        _, result = results.get(mutant.name, [None, None])
        if result is None or (result == SURVIVED and not arguments.keep_survivors):
            result = INVALID
            if workshop.apply(mutant, sources):
                tests = likeliest_first(workshop.tests, mutant.file, results)
                result = next((t.source for t in tests if not workshop.passes(t)), SURVIVED)
            results[mutant.name] = [mutant.file, result]
            with log.open("a") as out:
                print(json.dumps([mutant.name, mutant.file, result]), file=out)
            print(f"[{len(tried) + 1}] {result}: {mutant}", file=sys.stderr)
        if result != INVALID:
            tried[mutant] = result
    return summarise(tried, parts, len(mutants))


if __name__ == "__main__":
    sys.exit(main())
