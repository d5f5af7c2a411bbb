"""Lays out the HTML of audit, explain and diff, wide, on a phone, dark and in print.

Usage: pages.py PROGRAM FOLDER
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from html import escape, unescape
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bench"))
from models import ADD, CLAMP, CLAMP_TO_8_BITS, CONV, conv, write_chain

# A window cannot be as narrow as a phone, so the page stands in a frame that is.
FRAME = """<body style="margin:0"><iframe style="border:0;width:{width}px;height:1500px" srcdoc="{page}"></iframe>
<script>onload = () => {{
  const page = frames[0].document, root = page.documentElement;
  const box = (selector) => [...page.querySelectorAll(selector)].map((one) => one.getBoundingClientRect());
  const closed = root.scrollWidth;
  for (const details of page.querySelectorAll("details")) details.open = true;
  document.title = JSON.stringify({{
    overflow: Math.max(closed, root.scrollWidth) - root.clientWidth,
    thinnest: Math.min(...box(".plot a").map((one) => one.width)),
    outside: [...page.querySelectorAll(".plot i")].filter((one) => one.getBoundingClientRect().height === 0 ||
      one.getBoundingClientRect().top < one.closest(".plot").getBoundingClientRect().top).length,
    hidden: box(".nodes details:not(.audit) > div td:nth-child(2)").filter((one) => one.right > root.clientWidth).length,
    nodes: page.querySelectorAll("details:not(.group, .audit)").length,
    unlinked: [...page.querySelectorAll(".plot a, a.cell")].filter((one) => !page.querySelector(one.getAttribute("href"))).length,
    background: frames[0].getComputedStyle(page.body).backgroundColor }});
}}</script>"""


def chromium(*arguments):
    with tempfile.TemporaryDirectory() as profile:
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
                 "--disable-background-networking", "--disable-component-update", "--hide-scrollbars",
                 f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        return subprocess.run(["chromium", *flags, *arguments], capture_output=True, text=True,
                              check=True, timeout=300).stdout


def growing_nodes(count):
    """Runs of doublings between clamps, one of which passes 32 bits."""
    rng = random.Random(count)
    nodes = [(CONV, (1,), conv(rng, 2, 1)), (CLAMP, (1,), CLAMP_TO_8_BITS)]
    while len(nodes) < count:
        doublings = 27 if len(nodes) <= count // 2 < len(nodes) + 28 else rng.randint(1, 20)
        nodes += [(ADD, (1, 1), b"")] * doublings + [(CLAMP, (1,), CLAMP_TO_8_BITS)]
    return nodes[:count]


def check_page(page, nodes):
    backgrounds = set()
    for name, width, scheme in (("wide", 1100, 1), ("phone", 360, 1), ("dark", 1100, 0)):
        frame = page.with_suffix(f".{name}.html")
        frame.write_text(FRAME.format(width=width, page=escape(page.read_text())))
        colours = f"--blink-settings=preferredColorScheme={scheme}"
        title = re.search("<title>(.*?)</title>", chromium(colours, "--dump-dom", frame.as_uri()))
        layout = json.loads(unescape(title[1]))
        print(page.name, name, layout, flush=True)
        assert layout["overflow"] <= 0, "the page scrolls sideways"
        assert layout["thinnest"] >= 4, "a column is too thin to see"
        assert (layout["outside"], layout["hidden"], layout["unlinked"], layout["nodes"]) == (0, 0, 0, nodes)
        backgrounds.add(layout["background"])
        frame.write_text(frame.read_text().split("<script>")[0])
        chromium(colours, f"--window-size={width},1500", f"--screenshot={frame.with_suffix('.png')}", frame.as_uri())
    assert len(backgrounds) == 2, "dark and light look the same"
    chromium(f"--print-to-pdf={page.with_suffix('.pdf')}", "--no-pdf-header-footer", page.as_uri())
    return subprocess.check_output(["pdftotext", "-l", "1", page.with_suffix(".pdf"), "-"], text=True)


def main():
    program, folder = sys.argv[1], Path(sys.argv[2]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for count, command in ((36, ["audit", "--target", "acc32"]), (2000, ["explain"])):
        model, page = folder / f"{count}.whg1", folder / f"{command[0]}-{count}.html"
        write_chain(model, 2, count, growing_nodes(count))
        status = subprocess.run([program, command[0], model, *command[1:], "--format", "html", "-o", page]).returncode
        assert status == (1 if command[0] == "audit" else 0)
        check_page(page, count)
    example = Path(__file__).resolve().parents[2] / "fixtures/example"
    tflite = example.parent / "tflite/example.tflite"
    for name, nodes, command in (
        ("holds", 16, ["audit", tflite, "--target", "cmsis-nn"]),
        ("rounds", 16, ["audit", tflite, "--target", "cmsis-nn-single", "--witness-dir", folder / "witnesses"]),
        ("fails", 4, ["audit", example, "--target", "cmsis-nn", "--witness-dir", folder / "witnesses"]),
        ("table", 15 * 20, ["audit", example, tflite, "--target", "all"]),
        ("diff", 36, ["diff", example, folder / "36.whg1"]),
    ):
        page = folder / f"{name}.html"
        assert subprocess.run([program, *command, "--format", "html", "-o", page]).returncode in (0, 1)
        first_sheet = check_page(page, nodes)
        last_parts = {"table": ["What the targets assume"], "diff": []}.get(name, ["target sha256", "rescaling alone", "What the target assumes"])
        assert all(part in first_sheet for part in last_parts), "the finding takes more than one sheet"


if __name__ == "__main__":
    main()
