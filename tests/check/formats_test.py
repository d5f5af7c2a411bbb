"""Each format of a report, read back by another's parser, with names that try to be markup."""

import html.parser
import json
import os
import pty
import re
import shutil
import subprocess
import unittest
import urllib.parse
from xml.etree import ElementTree

from gate_case import GateCase
from harness import PROGRAM, graph_set, relu_chain

NAME = "a \"q\" 'é' <b>&amp; 100%0A ::error::x, |y| `z` *w* [l](u) {0} @me 名"
ROLE = "<script>alert(1)<x> ]]> --> ##[group] _i_ &lt; \u202e"
SHOWN_ROLE = ROLE.replace("\u202e", "\\u202e")
CONTROL = "c\n::error::\x1b[31m\r.whg1"
SHOWN_CONTROL = "c\\x0a::error::\\x1b[31m\\x0d.whg1"


class Page(html.parser.HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.tags: set[str] = set()
        self.text = ""
        self.feed(text)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.tags.add(tag)

    def handle_data(self, data: str) -> None:
        self.text += data


class Formats(GateCase):
    def setUp(self) -> None:
        """One subject of each outcome, and one whose name holds control characters."""
        super().setUp()
        self.add_chain("good", 1)
        self.write(f"{NAME}/graph.bin", relu_chain(1))
        self.write(
            f"{NAME}/set.json",
            json.dumps(graph_set({f"{ROLE}.whg1": "graph.bin"}, set_sha256="0" * 64), indent=1),
        )
        self.write(f"{NAME}/cert.json", self.expect(1, "wai-certify a*/set.json").out)
        self.write(f"{NAME}/graph.bin", relu_chain(1).replace(b"\x7f", b"\x7e"))
        self.add_chain("lone/x", 3)
        (self.folder / "lone/x.whg1").unlink()
        self.write(CONTROL, "")
        self.findings = self.report("error", ".")["findings"]
        self.wrong = [one for one in self.findings if one["outcome"] != "holds"]

    def rendered(self, name: str) -> str:
        text = self.refuses(f"wai-certify check . --format {name}").out
        self.refuses(f"wai-certify check . --format {name} -o .report")
        self.assertEqual(self.read(".report").decode(), text)
        return text

    def test_json(self) -> None:
        self.assertEqual(
            {one["subject"] for one in self.findings},
            {"good.whg1", f"{NAME}/set.json", "lone/x.cert.json", CONTROL},
        )
        difference = next(one for one in self.findings if one.get("pointer") == "/graphs/0/nodes/0/out/0/hi")
        self.assertEqual(
            [difference[key] for key in ("file", "graph", "node", "expected", "actual", "outcome")],
            [f"{NAME}/cert.json", ROLE, 0, "126", "127", "fails"],
        )

    def test_a_name_that_is_no_utf8(self) -> None:
        (self.folder / os.fsdecode(b"\xff\xef\xbf\xbe.whg1")).write_bytes(b"")
        self.assertIn("\\xff", "".join(one["file"] for one in json.loads(self.rendered("json"))["findings"]))
        self.assertIn("%FF", self.rendered("sarif"))
        ElementTree.fromstring(self.rendered("junit"))

    def test_github(self) -> None:
        annotations = []
        for line in self.rendered("github").split("\n")[:-1]:
            self.assertNotIn("\r", line)
            if not line.startswith("::"):
                self.assertTrue(line.startswith("wai-certify check: ") and "##[" not in line, line)
                continue
            level, properties, message = re.fullmatch(r"::(error|warning) (.*?)::(.*)", line).groups()
            fields = {
                key: urllib.parse.unquote(value)
                for key, value in (field.split("=", 1) for field in properties.split(","))
            }
            self.assertEqual(set(fields), {"file", "line", "title"})
            annotations.append((level, fields["file"], int(fields["line"]), urllib.parse.unquote(message)))
        self.assertIn(("error", f"{NAME}/set.json", 7), [one[:3] for one in annotations])
        self.assertIn(("warning", "lone/x.cert.json", 1), [one[:3] for one in annotations])
        self.assertIn(CONTROL.replace("\x1b", "\\x1b"), [one[1] for one in annotations])
        self.assertTrue(
            any(NAME in one[3] for one in annotations) and any(SHOWN_ROLE in one[3] for one in annotations)
        )

    def test_sarif(self) -> None:
        def results() -> list[dict]:
            log = json.loads(self.rendered("sarif"))
            self.assertEqual(log["version"], "2.1.0")
            (run,) = log["runs"]
            self.assertTrue(run["invocations"][0]["executionSuccessful"])
            described = {
                rule["id"] for rule in run["tool"]["driver"]["rules"] if rule["shortDescription"]["text"]
            }
            self.assertLessEqual({result["ruleId"] for result in run["results"]}, described)
            return run["results"]

        def fingerprints() -> list[str]:
            return [result["partialFingerprints"]["primaryLocationLineHash"] for result in results()]

        first = {}
        for finding in sorted(self.wrong, key=lambda one: ["error", "fails", "undetermined"].index(one["outcome"])):
            first.setdefault((finding["subject"], finding["rule"]), finding)
        self.assertLess(len(first), len(self.wrong))
        for result, finding in zip(results(), first.values(), strict=True):
            place = result["locations"][0]["physicalLocation"]
            uri = urllib.parse.urlsplit(place["artifactLocation"]["uri"])
            self.assertEqual((uri.scheme, urllib.parse.unquote(uri.path)), ("", finding["file"]))
            self.assertEqual(place["region"]["startLine"], finding.get("line", 1))
            self.assertEqual(result["level"], "warning" if finding["outcome"] == "undetermined" else "error")
        self.assertIn(NAME, results()[1]["message"]["text"].format().replace("\\[", "[").replace("\\]", "]"))
        before = fingerprints()
        self.assertEqual(len(set(before)), len(first))
        self.write(f"{NAME}/graph.bin", relu_chain(1).replace(b"\x7f", b"\x7d"))
        self.write(f"{NAME}/set.json", b"\n" + self.read(f"{NAME}/set.json"))
        self.assertEqual(fingerprints(), before)

    def test_junit(self) -> None:
        self.write(SHOWN_CONTROL, "")
        suite = ElementTree.fromstring(self.rendered("junit")).find("testsuite")
        cases = {case.get("name"): case[0] for case in suite.iter("testcase")}
        self.assertEqual(
            {name: child.tag for name, child in cases.items()},
            {
                "good.whg1": "system-out",
                f"{NAME}/set.json": "failure",
                "lone/x.cert.json": "failure",
                SHOWN_CONTROL: "error",
                f"{SHOWN_CONTROL} (2)": "error",
            },
        )
        self.assertEqual([suite.get(key) for key in ("tests", "failures", "errors")], ["5", "2", "2"])
        self.assertIn(SHOWN_ROLE, cases[f"{NAME}/set.json"].text)

    def assert_is_text(self, page: Page) -> None:
        for name in (f"{NAME}/cert.json", SHOWN_ROLE, SHOWN_CONTROL):
            self.assertIn(name, page.text)

    @unittest.skipUnless(shutil.which("cmark-gfm"), "cmark-gfm is not installed")
    def test_markdown(self) -> None:
        line = "wai-certify check . --format markdown %s | cmark-gfm --unsafe -e table -e autolink -e strikethrough"
        page = Page(self.refuses(line % "").out)
        self.assert_is_text(page)
        self.assertLessEqual(page.tags, {"h2", "p", "strong", "code", "ul", "li"})
        self.assertIn(f"rewrote {NAME}/cert.json", Page(self.refuses(line % "--update").out).text)

    def test_html(self) -> None:
        text = self.rendered("html")
        self.assert_is_text(Page(text))
        self.assertNotIn("<script>alert", text)
        self.assertNotIn("x", Page(text).tags)

    def on_terminal(self, **environment: str) -> str:
        ours, theirs = pty.openpty()
        with subprocess.Popen(
            [PROGRAM, "check", "."], cwd=self.folder, stdout=theirs, env={"TERM": "xterm", **environment}
        ):
            os.close(theirs)
            chunks = []
            try:
                while chunk := os.read(ours, 65536):
                    chunks.append(chunk)
            except OSError:
                pass  # how Linux says that the other end was closed
        os.close(ours)
        return b"".join(chunks).decode().replace("\r\n", "\n")

    def test_text_has_colour_on_a_terminal_only(self) -> None:
        plain = self.rendered("text")
        self.assertIsNone(re.search("[\0-\t\v-\x1f\u202e]", plain))
        for name in (NAME, SHOWN_ROLE, SHOWN_CONTROL):
            self.assertIn(name, plain)
        coloured = self.on_terminal()
        self.assertNotEqual(coloured, plain)
        self.assertEqual(re.sub("\x1b\\[[0-9;]+m", "", coloured), plain)
        self.assertEqual(self.on_terminal(NO_COLOR="1"), plain)

    def test_a_failure_is_not_lost_among_many_that_hold(self) -> None:
        for number in range(120):
            for suffix in ("whg1", "cert.json"):
                self.write(f"0/{number}.{suffix}", self.read(f"good.{suffix}"))
        text = self.rendered("text")
        self.assertLess(text.index("\nfails: "), text.index("\nholds: "))
        self.assertIn("21 more subjects", text)
        self.assertEqual(len(list(ElementTree.fromstring(self.rendered("junit")).iter("testcase"))), 124)


if __name__ == "__main__":
    unittest.main()
