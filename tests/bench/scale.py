"""Running and auditing at the size of real networks. The inputs come from ../shared/scale/make.py."""

import json
import math
import multiprocessing
import os
import random
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measure import REFERENCE, Command, Cost, median, run, spread

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "build-release/build/wai-certify"
ONEDNN = ROOT / "build/tests/onednn_bench"
OUTCOMES = {0: "holds", 1: "fails", 3: "undetermined"}
MEGABYTE = 1e6

TINY_INPUTS = {
    "mlperf-anomaly": [1, 640],
    "mlperf-keywords": [1, 49, 10, 1],
    "mlperf-resnet8": [1, 32, 32, 3],
    "mlperf-wake-words": [1, 96, 96, 3],
}
AUDITS = [
    ("resnet50", "x86-avx2"),
    ("resnet50", "cmsis-nn"),
    ("resnet50-x10", "x86-avx2"),
    ("chain-1001", "cmsis-nn"),
    ("chain-10001", "cmsis-nn"),
    ("chain-100001", "cmsis-nn"),
    ("pair-sum-512", "x86-avx2"),
    ("pair-sum-8k", "x86-avx2"),
    ("chscale", "cmsis-nn"),
    ("chscale", "ethos-u85"),
    ("taps", "acc32"),
    ("wide-weight", "tosa-int8"),
    ("costly", "x86-avx2"),
]


class Scale:
    def __init__(self, program: Path, folder: Path, rounds: int) -> None:
        self.program, self.folder, self.rounds = program, folder, rounds
        if not folder.is_dir():
            subprocess.run([sys.executable, REFERENCE / "scale/make.py", folder, "--large"], check=True)

    def decodes(self, shape: list[int], values: range, count: int) -> Path:
        path = self.folder / f"{count}-of-{math.prod(shape)}.json"
        # A child inherits its parent's peak memory, so this process must stay small.
        with multiprocessing.Pool(1) as pool:
            pool.apply(write_decodes, (path, shape, values, count))
        return path


def write_decodes(path: Path, shape: list[int], values: range, count: int) -> None:
    rng = random.Random(1)
    tensors = [{"shape": shape, "data": rng.choices(values, k=math.prod(shape))} for _ in range(count)]
    path.write_text(json.dumps([{"inputs": [tensor]} for tensor in tensors]))


def one_more_decode(scale: Scale, model: Path, shape: list[int], values: range, more: int) -> None:
    lists = [scale.decodes(shape, values, count) for count in (1, 1 + more)]
    ours, theirs = [], []
    for _ in range(scale.rounds):
        short, long = (run([scale.program, "run", model, "-i", path], cores=1) for path in lists)
        ours.append((long.processor_seconds - short.processor_seconds) / more)
        answer = subprocess.check_output([ONEDNN, model], env=os.environ | {"OMP_NUM_THREADS": "1"})
        theirs.append(json.loads(answer))
    shares = [100 * it["multiply_adds"] / time / it["peak_rate"] for time, it in zip(ours, theirs)]
    middle = len(ours) // 2
    print(
        f"| `{model.stem}` | {theirs[0]['multiply_adds']:.2g} | {sorted(ours)[middle] * 1e3:.3g} ms "
        f"| {spread([time / it['seconds'] for time, it in zip(ours, theirs)])} | {sorted(shares)[middle]:.0f}% |",
        flush=True,
    )


def decodes(scale: Scale) -> None:
    print("\n| One more decode | Multiply-adds | Processor time | Time / oneDNN (range) | Of the peak rate |")
    print("|---|---|---|---|---|")
    resnet = scale.folder / "resnet50.whg1"
    one_more_decode(scale, resnet, [3, 224, 224], range(256), 8)
    for name, shape in TINY_INPUTS.items():
        one_more_decode(scale, REFERENCE / f"tflite/models/{name}.tflite", shape, range(-128, 128), 200)

    words: Command = ["run", resnet, "-i", scale.folder / "resnet50-input.json"]
    outputs = [scale.folder / "ours", scale.folder / "theirs"]
    pairs = [(run([scale.program, *words], outputs[0]), run([RELEASE, *words], outputs[1])) for _ in range(3)]
    if outputs[0].read_bytes() != outputs[1].read_bytes():
        sys.exit("error: the release gives other outputs for resnet50")
    print(
        f"\n`run` of `resnet50` takes {median([pair[0] for pair in pairs]).processor_seconds:.2f} s of processor time from "
        f"start to exit, and the release {spread([old.processor_seconds / new.processor_seconds for new, old in pairs])} times as much."
    )


def memory_words(cost: Cost, model: Path, more: float = 0) -> str:
    allowed = 64 * MEGABYTE + 4 * model.stat().st_size + more
    return f"{cost.peak_bytes / MEGABYTE:.0f} MB | {cost.peak_bytes / allowed:.2f}"


def audits(scale: Scale) -> None:
    print("\n| Audit | Target | Outcome | Time | Peak memory | Memory / aim | With `--time-limit 1`: time / aim |")
    print("|---|---|---|---|---|---|---|")
    for name, target in AUDITS:
        model = scale.folder / f"{name}.whg1"
        audit: Command = [scale.program, "audit", model, "--target", target]
        cost = run(audit, worst=3)
        allowed = 1 + 1 + 2 * run([scale.program, model, "-q"]).seconds
        hurried = max(run([*audit, "--time-limit", "1", *more], worst=3).seconds for more in ([], ["--thorough"]))
        print(
            f"| `{name}` | `{target}` | {OUTCOMES[cost.status]} | {cost.seconds:.2f} s "
            f"| {memory_words(cost, model)} | {hurried / allowed:.2f} |",
            flush=True,
        )

    print("\n| Other work | Time | Peak memory | Memory / aim |\n|---|---|---|---|")
    for name, nodes in [("verdicts/crop-unsized", 2), ("resnet50", 71), ("chain-10001", 10001)]:
        model = scale.folder / f"{name}.whg1"
        cost = run([scale.program, "explain", model, "--tight"])
        print(f"| `explain {model.stem} --tight` | {cost.seconds:.2f} s | {memory_words(cost, model, 8e3 * nodes)} |")
    folder = scale.folder / "folder"
    run([scale.program, "check", folder, "--update"])
    cost = run([scale.program, "check", folder])
    unrelated = (folder / "labels.json").stat().st_size
    print(f"| `check folder` | {cost.seconds:.2f} s | {memory_words(cost, folder / 'small.whg1', unrelated)} |")


def sum_widths(report: Path) -> list[str]:
    nodes: list[dict[str, Any]] = json.loads(report.read_text())["graphs"][0]["nodes"]
    return [it["proved"]["bits"] for node in nodes for key, it in node["intermediates"].items() if key.endswith(".acc")]


def proofs(scale: Scale) -> None:
    print("\n| Holds on `acc32` | Time | Processor time | The release's / ours | Proved bits of the sums |")
    print("|---|---|---|---|---|")
    reports = [scale.folder / "ours", scale.folder / "theirs"]
    for name in ("espcn-x3.whg1", "vae-mnist-decoder", "false-alarm"):
        words: Command = ["audit", REFERENCE / "models" / name, "--target", "acc32", "--format", "json"]
        ours = median([run([scale.program, *words], reports[0]) for _ in range(scale.rounds)])
        theirs = run([RELEASE, *words], reports[1])
        new, old = map(sum_widths, reports)
        print(
            f"| `{Path(name).stem}` | {ours.seconds:.2f} s | {ours.processor_seconds:.2f} s "
            f"| {theirs.processor_seconds / ours.processor_seconds:.1f} "
            f"| {', '.join(new)}, {'as in the release' if new == old else 'and in the release ' + ', '.join(old)} |",
            flush=True,
        )


PARTS: dict[str, Callable[[Scale], None]] = {"decodes": decodes, "audits": audits, "proofs": proofs}
