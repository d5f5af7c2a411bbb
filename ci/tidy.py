"""Runs clang-tidy on source files, many to a translation unit.

Alone, a file spends nine tenths of its time on the standard headers. So the files are joined end to
end into batches. A batch only ever passes files: one with a finding is split until it passes or a
file stands alone. That gives a finding its true place, and clears a mere clash of private names.

Usage: tidy.py BUILD_FOLDER FILE...
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BATCH_SIZE = 20
UNNAMED_NAMESPACE = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.M | re.S)
DECLARED_NAME = re.compile(
    r"^(?!template|TEST_|using [\w: ]+;)[a-zA-Z\[].*?(\w+)(?: final)?(?:[({;]| [{=:])", re.M
)


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...]
    text: str
    private_names: frozenset[str]


def read_sources(build: Path, paths: list[Path]) -> list[Source]:
    """Each file has its own warnings, and the macros and include paths of all."""
    entries = json.loads((build / "compile_commands.json").read_text())
    words = {Path(entry["file"]).resolve(): shlex.split(entry["command"]) for entry in entries}
    every_word = {word for command in words.values() for word in command}
    common = sorted(word for word in every_word if word.startswith(("-D", "-I", "-std=")))
    sources = []
    for path in paths:
        warnings = [word for word in words.get(path.resolve(), []) if word.startswith("-W")]
        text = path.read_text()
        names = DECLARED_NAME.findall("".join(UNNAMED_NAMESPACE.findall(text)))
        sources.append(Source(path, (*common, *warnings), text, frozenset(names)))
    return sources


def batches_of(sources: list[Source]) -> list[list[Source]]:
    """Keeps apart the files that are sure to clash."""
    batches: list[list[Source]] = []
    for source in sources:
        for batch in batches:
            clashes = any(source.private_names & other.private_names for other in batch)
            if len(batch) < BATCH_SIZE and batch[0].flags == source.flags and not clashes:
                batch.append(source)
                break
        else:
            batches.append([source])
    return batches


def findings_in(path: Path, flags: tuple[str, ...]) -> str:
    command = ["clang-tidy-16", "--quiet", "--config-file=.clang-tidy", path, "--", *flags]
    result = subprocess.run([*command, "-ferror-limit=0"], capture_output=True, text=True)
    return result.stdout + result.stderr + "clang-tidy failed\n" if result.returncode != 0 else ""


def check(batch: list[Source], joined: Path) -> str:
    if len(batch) == 1:
        return findings_in(batch[0].path, batch[0].flags)
    joined.write_text("".join(source.text for source in batch))
    findings = findings_in(joined, batch[0].flags)
    if not findings:
        return ""
    owners = [source for source in batch for _ in range(source.text.count("\n"))]
    lines = re.findall(rf"{re.escape(joined.name)}:(\d+):\d+: error", findings)
    at_fault = {owners[int(line) - 1] for line in lines}
    blamed = [source for source in batch if source in at_fault]
    # An error stops some checks, so the rest of the batch is not cleared yet.
    rest = [source for source in batch if source not in at_fault]
    parts = [blamed, rest] if blamed and rest else [[source] for source in batch]
    print("  again, apart:", *(source.path for source in blamed or batch), flush=True)
    return "".join(check(part, joined) for part in parts)


def main() -> None:
    build = Path(sys.argv[1])
    batches = batches_of(read_sources(build, [Path(name) for name in sys.argv[2:]]))
    joined = [build / f"batch-{number}.cpp" for number in range(len(batches))]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        findings = "".join(pool.map(check, batches, joined))
    if findings:
        sys.exit(findings)


if __name__ == "__main__":
    main()
