"""The trusted path: the code in which a fault could cause a false "holds".

A file belongs to the part of its folder, so a new one cannot be left out. Run this to count lines.
"""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Each part builds on those before it. A name is a folder, without the folders in it, or else a
# module (a .cpp and its .hpp) that belongs to another part than its folder.
PARTS: dict[str, str] = {
    "Bare graph": "whg1/ bounds/ bounds/rules/ report/certificate report/json_writer "
    "certifier/bytes/ certifier/set/ certifier/model/",
    "Sets": "certifier/json/ certifier/model/manifest certifier/lower/ whg1/builder whg1/writer",
    "Imports": "certifier/import/ certifier/import/tflite/ certifier/import/onnx/ "
    "certifier/set/foreign whg1/expand whg1/origin certifier/model/omissions",
    "Comparison": "certifier/certificate/",
    "Lone certificate": "certifier/certificate/read certifier/certificate/consistency "
    "certifier/certificate/relations certifier/certificate/relations_to_inputs "
    "certifier/certificate/relations_within certifier/certificate/requirements certifier/lower/fixed_nodes",
    "Policy": "certifier/check/policy certifier/check/requirements certifier/check/loosened",
    "Check": "report/ certifier/set/kinds certifier/json/edits certifier/include/wai/ certifier/library/ "
    "certifier/system/ certifier/disk/ certifier/claims/ certifier/check/ certifier/check/find/ "
    "certifier/diff/ certifier/cli/",
    "Tighter proof": "bounds/tight/",
    "Conditions": "certifier/conditions/",
    "Audit": "certifier/target/ certifier/analysis/ certifier/audit/",
}
# What these propose is checked by trusted code, or is no verdict about a model.
NOT_TRUSTED = (
    "whg1/eval/ whg1/fast/ bounds/search/ report/render/ certifier/run/ certifier/explain/ "
    "certifier/fit/ certifier/kit/ certifier/stage/ certifier/conformance/ "
    "certifier/import/tflite/tail"
)
# These only word a refusal, which is an error whatever it says, or the help.
ADVICE = "whg1/refusal certifier/json/syntax certifier/cli/manual certifier/cli/completion"


def trusted_files(root: Path = ROOT) -> dict[str, str]:
    """Each trusted file, relative to the root, with the name of its part."""
    part_of: dict[str, str | None] = dict.fromkeys(f"{NOT_TRUSTED} {ADVICE}".split())
    part_of.update({name: part for part, names in PARTS.items() for name in names.split()})
    unused = set(part_of)
    files: dict[str, str] = {}
    for top in ("whg1", "bounds", "report", "certifier"):
        for path in sorted(path.relative_to(root) for path in (root / top).rglob("*.[ch]pp")):
            module, folder = str(path.with_suffix("")), f"{path.parent}/"
            if folder not in part_of:
                sys.exit(f"error: ci/trust/trusted.py does not say whether {folder} is trusted")
            unused -= {module, folder}
            if part := part_of.get(module, part_of[folder]):
                files[str(path)] = part
    if unused:
        sys.exit(f"error: ci/trust/trusted.py lists {min(unused)}, which does not exist")
    return files


def print_sizes(root: Path) -> None:
    files = trusted_files(root)
    total = 0
    print("| Part | Files | Lines | With the parts before it |\n|---|---|---|---|")
    for part in PARTS:
        texts = [(root / file).read_text() for file in files if files[file] == part]
        lines = sum(text.count("\n") for text in texts)
        total += lines
        print(f"| {part} | {len(texts)} | {lines:,} | {total:,} |")


if __name__ == "__main__":
    print_sizes(Path(sys.argv[1]) if sys.argv[1:] else ROOT)
