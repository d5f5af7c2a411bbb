"""Times wai-certify against its baselines, and prints the tables of docs/performance.md."""

import argparse
import filecmp
import json
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import models
import scale
from measure import CORES, REFERENCE, Command, Cost, median, ratios, run


@dataclass(frozen=True)
class Work:
    title: str
    command: Command
    hashed: Path


@dataclass(frozen=True)
class Bench:
    program: Path
    folder: Path
    rounds: int

    def model(self, name: str, write: Callable[[Path, float], None], scale: float) -> Path:
        path = self.folder / f"{scale}x-{Path(name).stem}" / name
        path.parent.mkdir(exist_ok=True)
        if not path.exists():
            # A child inherits its parent's peak memory, so this process must stay small.
            with multiprocessing.Pool(1) as pool:
                pool.apply(write, (path.with_suffix(".part"), scale))
            path.with_suffix(".part").rename(path)
        return path

    def agree(self, command: Command, output: Path) -> None:
        """Keeps the command's output, which must not depend on the number of cores."""
        alone = self.folder / "one-core"
        run(command, output)
        run(command, alone, cores=1)
        if not filecmp.cmp(output, alone, shallow=False):
            sys.exit(f"error: {' '.join(map(str, command))} differs between one core and two")
        alone.unlink()

    def works(self, scale: float) -> list[Work]:
        works = []
        splat = ["--capability", "wai.splat.int_codec"]
        for title, name, write, options in [
            ("Bare graph, 8-bit conv", "conv.whg1", models.write_conv_graph, []),
            ("WHM1, 16-bit conv_transpose and igdn", "g_s.whm", models.write_whm1, splat),
            ("int_synth JSON", "int_synth.json", models.write_int_synth, []),
            ("Residual blocks", "blocks.whg1", models.write_residual_blocks, []),
            ("A chain of relus", "relus.whg1", models.write_relus, []),
        ]:
            model = self.model(name, write, scale)
            certificate = model.with_suffix(".cert.json")
            certify: Command = [self.program, model, "--quiet", *options]
            self.agree(certify, certificate)
            if certificate.stat().st_size < model.stat().st_size:
                works.append(Work(title, certify, model))
                continue
            check: Command = [self.program, "check", certificate]
            self.agree(check, self.folder / "report")
            works.append(Work(f"{title}, certify", certify, certificate))
            works.append(Work(f"{title}, check", check, certificate))
        return works

    def check_of_sets(self, scale: float) -> Command:
        folder = self.model("sets", models.write_small_sets, scale)
        run([self.program, "check", folder, "--update"])
        command: Command = [self.program, "check", folder, "--format", "json"]
        self.agree(command, self.folder / "report")
        return [self.program, "check", folder]

    def against_hashing(self, work: Work) -> Cost:
        hashing: Command = ["openssl", "dgst", "-sha256", work.hashed]
        pairs = [(run(work.command), run(hashing)) for _ in range(self.rounds + 1)][1:]
        ours, theirs = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        cost, size = median(ours), work.hashed.stat().st_size
        print(
            f"| {work.title} | {size / 1e6:.0f} MB | {cost.seconds * 1e3:.0f} ms "
            f"| {ratios(ours, theirs)} | {cost.peak_bytes / size:.2f} |",
            flush=True,
        )
        return cost

    def table(self, scale: float) -> dict[str, Cost]:
        works = self.works(scale)
        os.sync()
        print("| Work | File hashed | Time | Time / hashing (range) | Peak memory / file |")
        print("|---|---|---|---|---|")
        return {work.title: self.against_hashing(work) for work in works}

    def many_sets(self) -> None:
        command = self.check_of_sets(1)
        os.sync()
        pairs = [(run(command, cores=1), run(command)) for _ in range(self.rounds)]
        one, two = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        print(
            f"\n`check` of 1,000 small sets takes {median(two).seconds * 1e3:.0f} ms on two cores, "
            f"{ratios(one, two)} times as fast as on one."
        )

    def policy(self, targets: list[str]) -> None:
        folder = self.model("sets", models.write_small_sets, 0.1)
        run([self.program, "check", folder, "--update"])
        policy = folder / "policy.json"
        policy.write_text(json.dumps({"models": [{"path": "*/set.json", "targets": targets}]}))
        plain: Command = [self.program, "check", folder]
        pairs = [(run([*plain, "--policy", policy], worst=1), run(plain)) for _ in range(self.rounds)]
        audited, alone = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        print(
            f"\nA policy over 100 small sets with {' and '.join(targets)} takes "
            f"{median(audited).seconds * 1e3:.0f} ms, {ratios(audited, alone)} times `check` without it."
        )

    def reference_models(self) -> None:
        seconds = {}
        for folder in [REFERENCE / "models", REFERENCE / "corpus/extremes"]:
            for model in [*folder.glob("*.whg1"), *folder.glob("*/set.json")]:
                if model.name.startswith("refused-"):
                    continue
                costs = [run([self.program, model, "-q"], worst=1) for _ in range(self.rounds)]
                seconds[model.relative_to(REFERENCE)] = median(costs).seconds
        if seconds:
            slowest = max(seconds, key=seconds.__getitem__)
            print(
                f"\nThe slowest of {len(seconds)} reference models and extremes, `{slowest}`, "
                f"takes {seconds[slowest] * 1e3:.0f} ms."
            )


def tflite_models(program: Path, rounds: int) -> None:
    """Each model's audit holds, once its cuts are left out."""
    models = sorted((REFERENCE / "tflite").glob("models/*.tflite"), key=lambda m: m.stat().st_size)
    cuts = ["--leave-out", "UNIDIRECTIONAL_SEQUENCE_LSTM", "--leave-out", "RESIZE_BILINEAR"]
    if models:
        print("\n| TFLite model | File | Certify | Time / hashing (range) | Audit |\n|---|---|---|---|---|")
    for model in models:
        commands: list[Command] = [
            [program, model, "-q", *cuts],
            ["openssl", "dgst", "-sha256", model],
            [program, "audit", model, "--target", "tflite-reference", *cuts],
        ]
        ours, theirs, audits = map(list, zip(*([run(c) for c in commands] for _ in range(rounds))))
        print(
            f"| `{model.stem}` | {model.stat().st_size / 1e3:.0f} kB | {median(ours).seconds * 1e3:.0f} ms "
            f"| {ratios(ours, theirs)} | {median(audits).seconds * 1e3:.0f} ms |",
            flush=True,
        )


def hardware() -> str:
    about = Path("/proc/cpuinfo").read_text()
    name = re.search(r"^model name\s*: (.*)", about, re.M)
    sha = "with" if re.search(r"\b(sha_ni|sha2)\b", about) else "without"
    openssl = subprocess.check_output(["openssl", "version"], text=True).split()[1]
    return (
        f"{len(CORES)} cores of {name[1] if name else os.uname().machine}, "
        f"{sha} SHA instructions; OpenSSL {openssl}"
    )


def print_growth(small: dict[str, Cost], large: dict[str, Cost]) -> None:
    print("\n| At ten times the size | Time grows by | Memory grows by |\n|---|---|---|")
    for title, cost in small.items():
        time_growth = large[title].seconds / cost.seconds
        print(f"| {title} | {time_growth:.1f} | {large[title].peak_bytes / cost.peak_bytes:.1f} |")


def certify_tables(bench: Bench, growth: bool) -> None:
    costs = bench.table(1)
    bench.many_sets()
    bench.policy(["acc32", "ethos-u55"])  # each model holds on both
    bench.policy(["acc32", "cmsis-nn"])  # each fails on the second, which takes a search
    bench.reference_models()
    tflite_models(bench.program, bench.rounds)
    if growth:
        print()
        print_growth(costs, replace(bench, rounds=min(bench.rounds, 3)).table(10))


def main() -> None:
    parser = argparse.ArgumentParser(prog="ci/bench", description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/wai-certify"))
    parser.add_argument("--rounds", type=int, default=9, help="timed runs of each command")
    parser.add_argument("--growth", action="store_true", help="also run at ten times each size")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the models for another run")
    parser.add_argument(
        "--agreement",
        action="store_true",
        help="time nothing; compare one core with two, at a tenth of each size",
    )
    parser.add_argument(
        "--only", choices=["certify", *scale.PARTS], action="append", help="run only these tables"
    )
    arguments = parser.parse_args()
    os.environ.pop("CI", None)  # it would forbid `check --update` of the benchmark's own sets

    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench(arguments.program.resolve(), folder, arguments.rounds)
        if arguments.agreement:
            bench.works(0.1)
            bench.check_of_sets(0.1)
            print("Every output is the same on one core and on two.")
            return
        print(f"{hardware()}. Medians of {bench.rounds} runs.\n", flush=True)
        for part in arguments.only or ["certify", *scale.PARTS]:
            if part == "certify":
                certify_tables(bench, arguments.growth)
            elif REFERENCE.is_dir():
                scale.PARTS[part](scale.Scale(bench.program, folder / "scale", bench.rounds))


if __name__ == "__main__":
    main()
