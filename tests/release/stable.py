"""The part of a command's result that scripts may rely on, which leaves out all wording."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any
from xml.etree import ElementTree

from harness import FIXTURES, Case, sha256

RELEASE = FIXTURES / "release"
OF_A_FINDING = ("rule", "outcome", "file", "graph", "node", "key", "pointer", "expected", "actual", "witness")


def exact(content: bytes) -> str:
    """Short text as it is, and all else by its digest."""
    return content.decode() if len(content) < 400 and content.isascii() else f"sha256:{sha256(content)}"


def member_names(value: Any, path: str = "") -> Iterator[str]:
    """Down to those of a finding or a node. Below that, and in `facts`, names are data."""
    if isinstance(value, list):
        for item in value:
            yield from member_names(item, path)
    elif isinstance(value, dict) and path in ("", "/findings", "/graphs", "/graphs/nodes"):
        for name, member in value.items():
            yield f"{path}/{name}"
            yield from member_names(member, f"{path}/{name}")


def report(text: str) -> dict[str, Any]:
    document = json.loads(text)
    return {"members": sorted(set(member_names(document))), "outcome": document["outcome"],
            "findings": [{key: one[key] for key in OF_A_FINDING if key in one} for one in document["findings"]]}


def figures(text: str) -> dict[str, Any]:
    document = json.loads(text)
    intervals = {}
    for graph in document["graphs"]:
        for node in graph["nodes"]:
            values = node["intermediates"] | {key: node[key] for key in ("result", "tensor") if key in node}
            for key, value in values.items():
                intervals[f"{graph['name']}:{node['index']} {node['op']} {key}"] = {
                    kind: [value[kind][part] for part in ("lo", "hi", "bits")]
                    for kind in ("certified", "proved", "attained") if kind in value}
    return {"members": sorted(set(member_names(document))), "intervals": intervals}


def sarif(text: str) -> dict[str, Any]:
    (run,) = json.loads(text)["runs"]
    return {"results": [[one["ruleId"], one["level"], one["partialFingerprints"]] for one in run["results"]]}


def junit(text: str) -> dict[str, Any]:
    cases = ElementTree.fromstring(text).iter("testcase")
    return {"cases": [[case.get("name"), [child.tag for child in case]] for case in cases]}


# By the first word of a line of commands.txt.
KINDS: dict[str, Callable[[str], dict[str, Any]]] = {
    "bytes": lambda text: {"output": exact(text.encode())},
    "words": lambda text: {"prints": bool(text)},
    "github": lambda text: {"annotations": re.findall(r"^::(\w+ file=[^,]*,line=\d+)", text, re.M)},
    "report": report, "figures": figures, "sarif": sarif, "junit": junit,
}


def commands() -> list[list[str]]:
    """Each kind with its command line."""
    lines = (RELEASE / "commands.txt").read_text().splitlines()
    return [line.split(maxsplit=1) for line in lines if line and not line.startswith("#")]


class ReleaseCase(Case):
    """Its scratch folder is a copy of the stored files."""

    def setUp(self) -> None:
        super().setUp()
        self.copy(RELEASE)
        self.stored = self.files()

    def result_of(self, kind: str, line: str) -> dict[str, Any]:
        result = self.shell(line)
        files = self.files()
        changed = {name: files.get(name) for name in sorted(files | self.stored)
                   if files.get(name) != self.stored.get(name)}
        if changed:
            self.setUp()
        return {"command": line, "status": result.status, **KINDS[kind](result.out),
                "files": {name: None if content is None else sha256(content) for name, content in changed.items()}}
