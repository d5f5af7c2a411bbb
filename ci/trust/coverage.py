"""Prints the trusted path's size and line coverage, and exits 1 below 98%."""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from trusted import PARTS, ROOT, trusted_files
from worker import Worker
from workshop import Workshop

LEAST_PERCENT = 98


def run_counted(workshop: Workshop, sources: list[str], jobs: int) -> Worker:
    """Only the units that hold one of the sources are compiled again, with counters."""
    texts = {unit: (workshop.tree / unit).read_text() for unit in workshop.compiles}
    units = [unit for unit, text in texts.items()
             if unit in sources or any(f'/{source}"' in text for source in sources)]
    worker = Worker(workshop, "counted", ("--coverage",))
    with ThreadPoolExecutor(jobs) as pool:
        if not all(pool.map(worker.compile, ([unit] for unit in units))):
            raise SystemExit("error: the trusted path does not compile with --coverage")
        for program in workshop.links:
            worker.link(program)
        for test, seconds in zip(workshop.tests, pool.map(worker.seconds_to_pass, workshop.tests)):
            if seconds is None:
                raise SystemExit(f"error: {test.source} fails")
    return worker


def lines_run(worker: Worker) -> dict[str, dict[int, bool]]:
    """For each source file, whether each line that has code was run in any object."""
    workshop, build = worker.workshop, worker.workshop.build
    files: dict[str, dict[int, bool]] = defaultdict(dict)
    for counted in set(worker.objects.values()):
        gcov = ["gcov", "--json-format", "--stdout", str(counted)]
        report = json.loads(subprocess.run(gcov, check=True, capture_output=True).stdout)
        for source in report["files"]:
            lines = files[os.path.relpath((build / source["file"]).resolve(), workshop.tree)]
            for line in source["lines"]:
                number = line["line_number"]
                lines[number] = lines.get(number, False) or line["count"] > 0
    return files


def main() -> int:
    parser = argparse.ArgumentParser(prog="ci/coverage", description=__doc__)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("cmake_arguments", nargs="*", help="after --, for CMake")
    arguments = parser.parse_args()
    workshop = Workshop(ROOT / "build-coverage", arguments.cmake_arguments, arguments.jobs)
    files = trusted_files(workshop.tree)
    run = lines_run(run_counted(workshop, [file for file in files if file.endswith(".cpp")], arguments.jobs))
    totals = {part: [0, 0, 0, 0] for part in [*PARTS, "All"]}
    for file, part in files.items():
        text = (workshop.tree / file).read_text().splitlines()
        lines = run[file]
        for number in sorted(number for number in lines if not lines[number]):
            print(f"not run: {file}:{number}: {text[number - 1].strip()}")
        for row in (totals[part], totals["All"]):
            for column, count in enumerate((1, len(text), len(lines), sum(lines.values()))):
                row[column] += count

    print(f"\n{'Part':30}{'Files':>7}{'Lines':>7}{'With code':>11}{'Run':>7}")
    for part, (count, size, coded, reached) in totals.items():
        print(f"{part:30}{count:7}{size:7}{coded:11}{reached:7}{reached / coded:8.1%}")
    coded, reached = totals["All"][2:]
    return 0 if 100 * reached >= LEAST_PERCENT * coded else 1


if __name__ == "__main__":
    sys.exit(main())
