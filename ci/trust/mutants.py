"""Every small change that can be made to a source file. It relies on clang-format's spacing."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

SWAPS: dict[str, dict[str, str]] = {
    "comparison": {" < ": " <= ", " <= ": " < ", " > ": " >= ", " >= ": " > ", " == ": " != ",
                   " != ": " == ", " && ": " || ", " || ": " && "},
    "sign": {" + ": " - ", " - ": " + ", " += ": " -= ", " -= ": " += ", " * ": " + ",
             "min(": "max(", "max(": "min(", ".lo": ".hi", ".hi": ".lo"},
    "constant": {"true": "false", "false": "true"},
}
# Strings, comments, directives, and an array's length, which can grow by 1 to no effect.
LEFT_ALONE = re.compile(
    r"""R"\(.*?\)"|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])+'|//[^\n]*|/\*.*?\*/"""
    r"|^#[^\n]*|^static_assert[^\n]*|std::array<[^<>\n]*>",
    re.DOTALL | re.MULTILINE,
)
INTEGER = re.compile(r"(?<![\w.'])(0x[0-9A-Fa-f]+|\d+)(?=U?\b(?![.']))")
PREFIX = re.compile(r"(?<=[ ({\[])(-(?=[\w(])|!(?=[\w(]))")
CHECK_CALL = re.compile(r"^\s+(?=(\w+\.)?(throw\b|(check|require|expect|refuse)\w*\())")


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int  # from 0
    kind: str
    before: str
    after: str
    repeat: int  # how many earlier lines of the file have the same text

    @property
    def name(self) -> str:
        """It stays the same when other lines change, and so does the draw."""
        key = f"{self.file}\n{self.before.strip()}\n{self.after.strip()}\n{self.repeat}"
        return hashlib.sha256(key.encode()).hexdigest()[:10]

    def applied(self, source: str) -> str:
        lines = source.split("\n")
        lines[self.line] = self.after
        return "\n".join(lines)

    def __str__(self) -> str:
        return (f"{self.name} {self.file}:{self.line + 1} ({self.kind})\n"
                f"    - {self.before.strip()}\n    + {self.after.strip()}")


def condition_span(code: str) -> tuple[int, int] | None:
    """Where the condition of an `if` lies, if it ends on this line."""
    opening = re.search(r"\bif \(", code)
    if not opening:
        return None
    depth = 1
    for end in range(opening.end(), len(code)):
        depth += {"(": 1, ")": -1}.get(code[end], 0)
        if depth == 0:
            return max(opening.end(), code.rfind("; ", 0, end) + 2), end
    return None


def edits(code: str, line: str) -> Iterator[tuple[str, int, int, str]]:
    """Kind, start, end and new text. `code` is the line with what is left alone blanked."""
    for kind, swaps in SWAPS.items():
        for old, new in swaps.items():
            start = r"\b" if old[0].isalpha() else ""
            end = r"\b" if old[-1].isalpha() else ""
            for found in re.finditer(start + re.escape(old) + end, code + " "):
                yield kind, *found.span(), new
    for found in PREFIX.finditer(code):
        yield "sign", *found.span(), ""
    for found in INTEGER.finditer(code):
        yield "constant", *found.span(), str(int(found[1], 16 if "x" in found[1] else 10) + 1)
    if span := condition_span(code):
        yield "dropped check", *span, f"false && ({line[span[0]:span[1]]})"
    elif call := CHECK_CALL.match(code):
        yield "dropped check", call.end(), call.end(), "if (false) "


def mutants_of(file: str, source: str) -> Iterator[Mutant]:
    blanked = LEFT_ALONE.sub(lambda found: re.sub(r"[^\n]", "@", found[0]), source)
    seen: Counter[str] = Counter()
    for number, (code, line) in enumerate(zip(blanked.split("\n"), source.split("\n"))):
        for kind, start, end, new in edits(code, line):
            after = (line[:start] + new + line[end:]).rstrip()
            yield Mutant(file, number, kind, line, after, seen[line.strip()])
        seen[line.strip()] += 1
