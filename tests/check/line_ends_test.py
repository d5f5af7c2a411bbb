"""A digest that would hold with other line ends is mended in the checkout, and never by --update."""

import itertools
import unittest

from gate_case import GateCase
from harness import SETS, set_digest, sha256

WEIGHTS = (SETS / "int_synth_defaults/int_synth.json").read_bytes()
ONE = {"int_synth.json": WEIGHTS}
SEVERAL = ONE | {"licence": b"a\nb\n", "notes": b"c\nd\n", "table": b"\0\1\n\2"}
MARK = "\ufeff".encode()


def crlf(members: dict[str, bytes], *names: str) -> dict[str, bytes]:
    return members | {name: members[name].replace(b"\n", b"\r\n") for name in names}


class LineEnds(GateCase):
    def commit(self, members: dict[str, bytes], *kept: str, listing: str = "space") -> None:
        """A true set in a new scratch folder, with those of its claims and its certificate."""
        self.setUp()
        self.check_out(members)
        manifest = {"name": "cert", "capability": "wai.neural.int_synth", "lowering": "int_synth/1",
                    "members": {name: name for name in members}}
        self.write("set.json", manifest)
        options = "-o cert.json " * ("certificate" in kept) + "--emit-graphs graphs" * ("roles" in kept)
        self.expect(0, f"wai-certify . --listing {listing} {options}")
        digest = set_digest(members, "  " if listing == "sha256sum" else " ")
        claims = {"set_sha256": digest, "roles": [f"graphs/{digest}/synth.whg1"]}
        self.change("set.json", **{key: claims[key] for key in kept if key in claims})

    def check_out(self, members: dict[str, bytes]) -> None:
        for name, content in members.items():
            self.write(name, content)

    def advises(self, line: str) -> None:
        result = self.expect(1, line, "line ends", ".gitattributes")
        self.assertNotIn("--update", result.out + result.err)

    def is_not_updated(self) -> None:
        before = self.files()
        refusals = [one for one in self.faults("error", ". --update") if one["rule"] == "update"]
        self.assertIn("line ends", refusals[0]["message"])
        self.assertEqual(self.files(), before)
        self.advises("wai-certify check .")

    def test_wherever_the_digest_stands(self) -> None:
        for kept in (["certificate"], ["set_sha256"], ["roles"], ["certificate", "set_sha256", "roles"]):
            for committed, found in itertools.permutations([ONE, crlf(ONE, *ONE)]):
                with self.subTest(kept=kept, committed_with_lf=committed == ONE):
                    self.commit(committed, *kept)
                    self.check_out(found)
                    self.is_not_updated()
                    if kept != ["certificate"]:
                        self.advises("wai-certify .")

    def test_some_or_all_members_in_either_listing(self) -> None:
        for names in (["notes"], ["int_synth.json", "notes"], ["int_synth.json", "licence", "notes"]):
            for kept, listing in (("certificate", "sha256sum"), ("set_sha256", "space")):
                with self.subTest(names=names, kept=kept):
                    self.commit(SEVERAL, kept, listing=listing)
                    self.check_out(crlf(SEVERAL, *names))
                    self.is_not_updated()

    def test_an_entry_of_an_index(self) -> None:
        self.commit(ONE, "certificate", "set_sha256", "roles")
        self.write("index.json", {"sets": [self.load("set.json")]})
        (self.folder / "set.json").unlink()
        self.check_out(crlf(ONE, *ONE))
        self.is_not_updated()

    def test_no_format_advises_an_update(self) -> None:
        self.commit(ONE, "certificate", "set_sha256", "roles")
        self.check_out(crlf(ONE, *ONE))
        for name in ("json", "github", "sarif", "junit", "markdown", "html"):
            self.advises(f"wai-certify check . --format {name}")

    def test_a_byte_order_mark_does_not_hide_them(self) -> None:
        self.commit(ONE, "certificate", "set_sha256")
        self.write("int_synth.json", MARK + WEIGHTS.replace(b"\n", b"\r\n"))
        self.is_not_updated()

    def test_a_byte_order_mark_alone_or_a_real_change_is_updated(self) -> None:
        for content in (MARK + WEIGHTS, WEIGHTS.replace(b"\n", b" \r\n")):
            self.commit(ONE, "certificate", "set_sha256", "roles")
            self.write("int_synth.json", content)
            self.report("holds", ". --update")
            for name in ("set.json", "cert.json"):
                self.assertEqual(self.load(name)["set_sha256"], sha256(content))


if __name__ == "__main__":
    unittest.main()
