"""Times wai-certify against `openssl dgst -sha256`, and prints the table of docs/performance.md."""

import argparse
import filecmp
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import models

Command = list[str | Path]
CORES = sorted(os.sched_getaffinity(0))[:2]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


def run(command: Command, output: Path = Path(os.devnull), cores: int = 2) -> Cost:
    """The cost of one whole process, which must succeed."""
    os.sched_setaffinity(0, CORES[:cores])
    with output.open("wb") as file:
        redirect = [(os.POSIX_SPAWN_DUP2, file.fileno(), 1)]
        start = time.perf_counter()
        child = os.posix_spawnp(command[0], command, os.environ, file_actions=redirect)
        _, status, usage = os.wait4(child, 0)
        seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"error: {' '.join(map(str, command))} failed")
    return Cost(seconds, usage.ru_maxrss * 1024)


def median(costs: list[Cost]) -> Cost:
    return Cost(statistics.median(c.seconds for c in costs), max(c.peak_bytes for c in costs))


def ratios(above: list[Cost], below: list[Cost]) -> str:
    """The median and the extremes of the ratios of neighbouring runs."""
    each = [a.seconds / b.seconds for a, b in zip(above, below)]
    return f"{statistics.median(each):.2f} ({min(each):.2f}-{max(each):.2f})"


@dataclass(frozen=True)
class Bench:
    program: Path
    folder: Path
    rounds: int

    def model(self, name: str, write: Callable[[Path, int], None], scale: int) -> Path:
        path = self.folder / f"{scale}x-{name}"
        if not path.exists():
            # A child inherits its parent's peak memory, so this process must stay small.
            with multiprocessing.Pool(1) as pool:
                pool.apply(write, (path.with_suffix(".part"), scale))
            path.with_suffix(".part").rename(path)
            os.sync()
        return path

    def certify(self, model: Path, *options: str) -> tuple[Command, Path]:
        """The command, and its certificate, which must not depend on the number of cores."""
        command: Command = [self.program, model, "--quiet", *options]
        certificate, alone = model.with_suffix(".cert.json"), self.folder / "one-core"
        run(command, certificate)
        run(command, alone, cores=1)
        if not filecmp.cmp(certificate, alone, shallow=False):
            sys.exit(f"error: {model} has another certificate on one core than on two")
        alone.unlink()
        return command, certificate

    def against_hashing(self, title: str, command: Command, file: Path) -> Cost:
        hashing: Command = ["openssl", "dgst", "-sha256", file]
        pairs = [(run(command), run(hashing)) for _ in range(self.rounds + 1)][1:]
        ours, theirs = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        cost, size = median(ours), file.stat().st_size
        print(
            f"| {title} | {size / 1e6:.0f} MB | {cost.seconds * 1e3:.0f} ms "
            f"| {ratios(ours, theirs)} | {cost.peak_bytes / size:.2f} |",
            flush=True,
        )
        return cost

    def table(self, scale: int) -> dict[str, Cost]:
        print("| Work | File hashed | Time | Time / hashing (range) | Peak memory / file |")
        print("|---|---|---|---|---|")
        costs = {}
        splat = ["--capability", "wai.splat.int_codec"]
        for title, name, write, options in [
            ("Bare graph, 8-bit conv", "conv.whg1", models.write_conv_graph, []),
            ("WHM1, 16-bit conv_transpose and igdn", "g_s.whm", models.write_whm1, splat),
            ("int_synth JSON", "int_synth.json", models.write_int_synth, []),
        ]:
            model = self.model(name, write, scale)
            costs[title] = self.against_hashing(title, self.certify(model, *options)[0], model)
        graph = self.model("nodes.whg1", models.write_small_nodes, scale)
        command, certificate = self.certify(graph)
        for verb, work in [("certify", command), ("check", [self.program, "check", certificate])]:
            title = f"{100_000 * scale:,} small nodes, {verb}"
            costs[f"Small nodes, {verb}"] = self.against_hashing(title, work, certificate)
        return costs

    def many_sets(self) -> None:
        command: Command = [self.program, "check", self.model("sets", models.write_small_sets, 1)]
        run([*command, "--update"])
        pairs = [(run(command, cores=1), run(command)) for _ in range(self.rounds)]
        one, two = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        print(
            f"\n`check` of 1,000 small sets takes {median(two).seconds * 1e3:.0f} ms on two cores, "
            f"{ratios(one, two)} times as fast as on one."
        )


def print_growth(small: dict[str, Cost], large: dict[str, Cost]) -> None:
    print("\n| At ten times the size | Time grows by | Memory grows by |\n|---|---|---|")
    for title, cost in small.items():
        time_growth = large[title].seconds / cost.seconds
        print(f"| {title} | {time_growth:.1f} | {large[title].peak_bytes / cost.peak_bytes:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/wai-certify"))
    parser.add_argument("--rounds", type=int, default=11, help="timed runs of each command")
    parser.add_argument("--growth", action="store_true", help="also run at ten times each size")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the models for another run")
    arguments = parser.parse_args()
    os.environ.pop("CI", None)  # it would forbid `check --update` of the benchmark's own sets

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.program.resolve(), arguments.keep or Path(scratch), arguments.rounds)
        bench.folder.mkdir(parents=True, exist_ok=True)
        costs = bench.table(1)
        bench.many_sets()
        if arguments.growth:
            print()
            print_growth(costs, bench.table(10))


if __name__ == "__main__":
    main()
