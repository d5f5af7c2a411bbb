"""`conformance --write` fills in the answers that the standard's own checker gave."""

import json
import unittest

from harness import FIXTURES, ROOT, SANITIZED, Case, canonical
from json_inputs import CONFORMANCE, INDEX, index

REFERENCE = ROOT.parent / "shared"
RELU = (CONFORMANCE / "vectors/relu.jsonl").read_bytes()
CODED = (CONFORMANCE / "stage/coded.jsonl").read_bytes()


def without_answers(content: bytes) -> str:
    vectors = [json.loads(line) for line in content.splitlines()]
    for vector in vectors:
        for holder in [vector, *vector.get("decodes", [])]:
            for key in ("expect", "load", "profiles"):
                holder.pop(key, None)
    return "".join(canonical(vector) + "\n" for vector in vectors)


class Answers(Case):
    def comes_back(self) -> None:
        wanted = {name: content for name, content in self.files("ops-conformance").items() if name.endswith((".jsonl", ".whg1"))}
        for name, content in wanted.items():
            if name.endswith(".jsonl"):
                self.write(f"ops-conformance/{name}", without_answers(content))
            else:
                (self.folder / "ops-conformance" / name).unlink()
        before = self.files()
        self.expect(1, "wai-certify conformance . --write out", "fails: 0 of ", f"wrote {len(wanted)} files to out")
        self.assertEqual([name for name, content in self.files("out").items() if wanted.get(name) != content], [])
        self.assertEqual(self.files().keys(), before.keys() | {f"out/{name}" for name in wanted})
        self.expect(0, "cp -r out/. ops-conformance && wai-certify conformance ops-conformance")

    def test_a_folder_comes_back_byte_for_byte(self) -> None:
        self.copy(CONFORMANCE, "ops-conformance")
        self.copy(FIXTURES / "corpus/sets", "sets")
        self.comes_back()

    @unittest.skipIf(SANITIZED or not (REFERENCE / "stage").exists(), "no reference data, or too slow")
    def test_the_reference_folder_comes_back_byte_for_byte(self) -> None:
        self.copy(REFERENCE / "corpus/ops-conformance", "ops-conformance")
        self.copy(REFERENCE / "corpus/sets", "sets")
        self.copy(REFERENCE / "stage", "ops-conformance/stage")
        self.comes_back()

    def test_the_outcome_is_that_without_the_flag(self) -> None:
        for number, (status, content) in enumerate([
            (0, RELU), (1, RELU.replace(b'"ok"', b'"too_large"')), (1, RELU.replace(b'"acc64"', b'"x"')),
            (1, RELU.replace(b'"outputs":[', b'"outputs":[1.5,')), (1, without_answers(RELU)),
        ]):
            self.write("in/v.jsonl", content)
            plain, writing = (json.loads(self.expect(status, f"wai-certify conformance in/v.jsonl --format json {flag}").out)
                              for flag in ("", f"--write {number}"))
            self.assertEqual(plain["findings"], writing["findings"])
            self.assertEqual(self.files(str(number)), {"v.jsonl": RELU})

    def test_a_vector_as_a_person_types_it_is_made_canonical(self) -> None:
        typed = '{"op": "mans_decode", "id": "\\u00e9\\/007", "modes": {}, "expect": null, "note": "007", ' \
                '"in": {"rows": [], "mode": "fac", "memory": "0A", "lengths": ["01", -0]}}\r\n\r\n'
        for encoding in ("utf-8-sig", "utf-16"):
            self.write("v.jsonl", (typed + typed.strip()).encode(encoding))
            self.expect(1, f"wai-certify conformance v.jsonl --write {encoding}")
            self.assertEqual(self.read(f"{encoding}/v.jsonl").decode(), 2 * (
                '{"expect":{"at":"-1","refuse":"model_mismatch"},"id":"é/007","in":{"lengths":["1","0"],"memory":"0a",'
                '"mode":"fac","rows":[]},"modes":{},"note":"007","op":"mans_decode"}\n'))

    def test_a_refused_graph_has_no_decodes_and_a_decode_has_its_scalars(self) -> None:
        self.write("v.jsonl", b'{"decodes":[{"inputs":[]}],"graph":"00","id":"a"}\n' + RELU.replace(b',"scalars":[]', b""))
        self.expect(1, "wai-certify conformance - --write out < v.jsonl", "decodes of a refused graph: the vector says 1, but it is 0 (")
        self.assertEqual(self.files("out"), {
            "vectors.jsonl": b'{"decodes":[],"graph":"00","id":"a","load":"model_mismatch","profiles":["acc32","acc64"]}\n' + RELU})

    def test_a_file_that_would_lose_a_line_is_not_written(self) -> None:
        self.write("in/good.jsonl", RELU)
        for number, (status, line, flag, words) in enumerate([
            (2, b"{\n", "", "line 7 cannot be judged"), (2, CODED.replace(b'"thr"', b'"t"'), "", "line 7 cannot be judged"),
            (0, CODED, "--skip-stage", "line 7 was skipped"), (1, CODED.replace(b"random", b"\\n"), "", "line 7 has a control character"),
            (1, CODED.replace(b'"modes":{}', b'"modes":{"a":0.5}'), "", "or a fraction"),
            (0, CODED, f"--max-memory {len(RELU) + 1}", "line 7 would make all that is written larger"),
        ]):
            self.write("in/bad.jsonl", RELU + line)
            self.expect(status, f"wai-certify conformance in {flag} --write {number}", "Not written", "in/bad.jsonl: ", words)
            self.assertEqual(self.files(str(number)), {"good.jsonl": RELU})

    def test_the_folder_must_be_new_or_empty(self) -> None:
        self.write("in/v.jsonl", RELU)
        for folder, words in {"in": "new or empty", "in/v.jsonl": "new or empty", "-": "needs a path", "a/b": "does not exist"}.items():
            self.refuses_and_changes_nothing(f"wai-certify conformance in --write {folder}", words)
        self.expect(0, "mkdir in/empty && wai-certify conformance in --write in/empty && cmp in/v.jsonl in/empty/v.jsonl")

    def test_the_report_replaces_no_written_file(self) -> None:
        self.write("v.jsonl", RELU)
        self.refuses("wai-certify conformance v.jsonl --write out -o out/v.jsonl", "out/v.jsonl")
        self.assertEqual(self.files("out"), {"v.jsonl": RELU})

    def test_two_files_for_one_place_are_refused(self) -> None:
        self.write("a/v.jsonl", RELU)
        self.write("b/v.jsonl", CODED)
        self.refuses_and_changes_nothing("wai-certify conformance a b --write out", "a/v.jsonl and b/v.jsonl would both become v.jsonl")

    def test_a_link_is_written_at_its_own_place(self) -> None:
        self.write("in/a/v.jsonl", RELU)
        self.expect(0, "mkdir in/b && ln -s ../a/v.jsonl in/b && ln -s in/a link && wai-certify conformance link/.. --write out")
        self.assertEqual(self.files("out"), {"a/v.jsonl": RELU, "b/v.jsonl": RELU})

    def test_a_role_graph_stays_inside(self) -> None:
        index(self)
        (entry,) = self.load(INDEX)["sets"]
        graphs = {path.removeprefix("ops-conformance/"): self.read(path) for path in entry["roles"]}
        self.expect(0, f"wai-certify conformance {INDEX} --write lone")
        self.expect(0, "wai-certify conformance ops-conformance/certificates --write part")
        self.assertEqual([self.files("lone"), self.files("part")], [graphs, graphs])
        for roles, words in [(["ops-conformance/../a.whg1", "b.whg1"], "outside the conformance folder"), ([], "the graphs of set world_0"),
                             ([INDEX, "ops-conformance/a.whg1"], "does not name a .whg1 file")]:
            self.write(INDEX, {"sets": [entry | {"roles": roles}]})
            before = self.files()
            self.expect(1, "wai-certify conformance ops-conformance --write out", "wrote nothing", words)
            self.assertEqual(self.files(), before)


if __name__ == "__main__":
    unittest.main()
