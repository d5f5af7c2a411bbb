"""Usage: manual_test.py PROGRAM. Runs the commands of README.md and docs/, and follows the links.

Each page's `sh` and `python` blocks run in order, in a scratch folder that holds a copy of
fixtures/. An `output` block is what the block before it must print, worked out by hand.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(sys.argv.pop(1)).resolve()
ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# A sanitizer reserves terabytes of address space, so it cannot start under `ulimit -v`.
SANITIZED = b"__asan_init" in PROGRAM.read_bytes()
# -S leaves out installed packages, so a recipe can use only the standard library.
INTERPRETERS = {"sh": ["bash", "-e", "-c"], "python": [sys.executable, "-S", "-c"]}


def run(language: str, script: str, folder: str) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    environment.pop("CI", None)
    return subprocess.run([*INTERPRETERS[language], script], cwd=folder, env=environment, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def prose_of(page: Path) -> str:
    return BLOCK.sub("", page.read_text())


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(unittest.TestCase):
    def test_commands(self) -> None:
        count = 0
        for page in PAGES:
            with self.subTest(page.name), tempfile.TemporaryDirectory() as folder:
                shutil.copytree(ROOT / "fixtures", Path(folder) / "fixtures")
                printed = None
                for language, text in BLOCK.findall(page.read_text()):
                    if language == "output":
                        self.assertEqual(printed, text)
                    elif language in INTERPRETERS and not (SANITIZED and "ulimit -v" in text):
                        result = run(language, text, folder)
                        self.assertEqual(result.returncode, 0, text + result.stdout)
                        printed = result.stdout
                        count += 1
        self.assertGreater(count, 0)

    def test_each_format_page_has_a_recipe_with_its_result(self) -> None:
        for name in ("int-synth.md", "whg1.md"):
            blocks = BLOCK.findall((ROOT / "docs" / name).read_text())
            self.assertEqual([language for language, _ in blocks[-3:]], ["python", "sh", "output"], name)

    def test_the_main_theorem_is_quoted_as_it_stands(self) -> None:
        (quoted,) = [text for language, text in BLOCK.findall((ROOT / "docs/trust.md").read_text()) if language == "coq"]
        self.assertIn(f"\n{quoted}Proof.", (ROOT / "tests/proof/GraphSound.v").read_text())

    def test_links(self) -> None:
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
                with self.subTest(f"{page.name}: {path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(target))

    def test_the_readme_lists_every_page(self) -> None:
        for page in PAGES[1:]:
            self.assertTrue(f"(docs/{page.name})" in PAGES[0].read_text(), page.name)


if __name__ == "__main__":
    unittest.main()
