"""Stage vectors with wrong answers, malformed inputs, values of 128 bits and counts that no bytes justify."""

import json
import unittest
from collections.abc import Iterator
from typing import Any

from harness import LIMITED, Case, canonical
from json_inputs import CONFORMANCE

MOST, LEAST = 2**127 - 1, -2**127
BAD = {"at": -1, "refuse": "model_mismatch"}


def in_strings(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: in_strings(member) for key, member in value.items()}
    if isinstance(value, list):
        return [in_strings(item) for item in value]
    return str(value) if type(value) is int else value


def vector(op: str, expect: Any, modes: Any = None, **inputs: Any) -> dict[str, Any]:
    return in_strings({"id": op, "op": op, "in": inputs, "modes": modes or {}, "expect": expect})


def row(*data: int) -> dict[str, Any]:
    return {"data": list(data), "shape": [1, 1, len(data)]}


def wrong_answers(value: Any) -> Iterator[Any]:
    """Each with one change: to a member, to the last item of a list, or to its length."""
    if isinstance(value, dict):
        yield from (value | {key: wrong} for key in value for wrong in wrong_answers(value[key]))
        yield from ({other: value[other] for other in value if other != key} for key in value)
    elif isinstance(value, list):
        yield value + ["0"]
        yield from (value[:-1] + [wrong] for last in value[-1:] for wrong in wrong_answers(last))
    else:
        yield not value if isinstance(value, bool) else "7" if value == "8" else "8"
    yield None


class Stage(Case):
    def judge(self, status: int, vectors: list[dict[str, Any]], *words: str, flags: str = "") -> str:
        self.write("v.jsonl", "".join(canonical(one) + "\n" for one in vectors))
        return self.expect(status, f"{LIMITED}wai-certify conformance v.jsonl {flags}", *words).out

    def test_every_change_to_an_answer_fails(self) -> None:
        right = [json.loads(line) for file in sorted(CONFORMANCE.glob("stage/*")) for line in file.read_text().splitlines()[:25]]
        wrong = [one | {"expect": answer} for one in right
                 for answer in [*wrong_answers(one["expect"]), one["expect"] | {"more": "1"}]]
        self.assertEqual(len({one["op"] for one in wrong}), 13)
        self.judge(1, wrong, f"0 of {len(wrong)} vectors passed, {len(wrong)} failed")

    def test_a_failure_has_both_values_and_the_place(self) -> None:
        for wrong, words, pointer, expected, actual in [
            (vector("dequantize", {"value": 12}, sym=3, f=2, base=1), "the result: the vector says 12, but it is 13", "/expect/value", "12", "13"),
            (vector("dequantize", {"value": 1}, sym=3, f=63, base=1), "says completed, but it is field_range", "/expect", "completed", "field_range"),
            (vector("dequantize", {"at": 1, "refuse": "field_range"}, sym=3, f=63, base=1), "position of the refusal", "/expect/at", "1", "0"),
            (vector("up2_predict", {"out": row(1, 2, 4)}, prev=row(1, 4), d0=1, d1=3), "element [0][0][1]", "/expect/out/data/1", "2", "3"),
        ]:
            (finding,) = json.loads(self.judge(1, [wrong], words, flags="--format json"))["findings"]
            self.assertEqual([finding[key] for key in ("rule", "pointer", "expected", "actual")], ["stage-vectors", pointer, expected, actual])

    def test_values_of_128_bits_are_exact(self) -> None:
        top = 2**63 - 1
        self.judge(0, [
            vector("dequantize", {"value": 2**62 - 1}, sym=1 - 2**65, f=62, base=MOST),
            vector("dequantize", {"at": 0, "refuse": "field_range"}, sym=2**66, f=62, base=0),
            vector("scale_index", {"index": 1}, v=MOST, s=127, n=MOST),
            vector("scale_index", {"index": 2**126}, v=MOST, s=1, n=MOST),
            vector("scale_index", BAD, v=1, s=2**64, n=2),
            vector("residual_step", {"value": MOST}, pred=MOST - 1, r=2, q=3, lo=LEAST, hi=MOST),
            vector("residual_step", {"value": LEAST}, pred=LEAST + 1, r=-2, q=3, lo=LEAST, hi=MOST),
            vector("block_stat", {"out": row(2 * top, 2 * top)}, x=row(top, top), b=MOST, s=0, lo=LEAST, hi=MOST),
            vector("band_lookup", {"value": LEAST}, v=MOST, edges=[MOST], table=[[0, LEAST]], row=0),
            vector("band_lookup", BAD, v=0, edges=[], table=[[0]], row=2**64),
            vector("mc_predict", {"value": 9}, frame=row(1, 5, 9), c=0, y=0, x=1, dy=LEAST, dx=MOST, precision=1),
            vector("mc_predict", {"value": 1}, frame=row(1, 5, 9), c=0, y=0, x=1, dy=MOST, dx=LEAST + 1, precision=2),
            vector("up2_predict", {"at": -1, "refuse": "geometry_mismatch"}, prev=row(1), d0=MOST, d1=1),
            # The second element lies just short of the middle, and then exactly at it.
            vector("rate_predict", {"out": row(-top, -1, top - 1, top)}, prev=row(-top, top), rate_num=2**65 + 3, rate_den=2**64, d0=4),
            vector("rate_predict", {"out": row(-2, -2, -1, -1)}, prev=row(-2, -1), rate_num=2**126, rate_den=2**125, d0=4),
        ])

    def test_an_empty_result_takes_no_time(self) -> None:
        side = 2**32 - 1
        empty = {"data": [], "shape": [side, side, 0]}
        flat = {"data": [], "shape": [side, 1, 0]}
        self.judge(0, [vector("block_stat", {"out": empty}, x=empty, b=1, s=0, lo=0, hi=1),
                       vector("coding_order", {"indices": []}, shape=empty["shape"], order="raster"),
                       vector("rate_predict", {"out": flat}, prev=flat, rate_num=1, rate_den=1, d0=0)])

    def test_a_member_that_is_not_read_is_ignored(self) -> None:
        self.judge(0, [vector("coded", {"coded": True}, {"lo": "x"}, v=2, thr=1, note="007", stream="XY", big=10**90)])

    def test_a_malformed_vector_is_an_error(self) -> None:
        good = vector("bucket", {"index": 1}, {"bucket": "floor"}, sigma=1, edges=[1])
        for change, words in [
            ({"op": "buckets"}, 'unknown stage operator "buckets"; did you mean bucket?'),
            ({"modes": {}}, 'the member "bucket" is missing'),
            ({"in": {"sigma": "1"}}, 'the member "edges" is missing'),
            ({"in": []}, "it must be an object"),
            ({"in": {"sigma": str(MOST + 1), "edges": []}}, "/in/sigma"),
            ({"in": {"sigma": "1", "edges": ["1.5"]}}, "/in/edges/0"),
            (vector("mans_decode", {}, memory="0g", mode="fac", rows=[], lengths=[]), "byte 0 of the memory"),
            (vector("mans_decode", {}, memory="01", mode="fac", rows=[], lengths=[-1]), "cannot be negative"),
            (vector("rans64_decode", {}, {"escape": "stict"}), "did you mean strict?"),
            (vector("coding_order", {}, shape=[1, 2], order="raster"), "a shape is"),
        ]:
            self.judge(2, [good, good | change], words, "1 of 2 vectors passed, 1 not judged")
        for key in ("id", "op", "in", "modes"):
            self.judge(2, [{other: good[other] for other in good if other != key}], f'the member "{key}" is missing')

    def test_its_integers_and_its_hex_must_be_canonical(self) -> None:
        self.judge(1, [vector("coded", {"coded": True}, v="02", thr=1)], "/in/v has a leading zero")
        self.judge(1, [vector("dequantize", {"value": "-0"}, sym=0, f=0, base=0)], "/expect/value has a leading zero")
        self.judge(1, [vector("mans_decode", BAD, memory="0A", mode="fac", rows=[], lengths=[1])], "/in/memory has upper-case hex")
        self.judge(0, [vector("mans_decode", BAD, memory="0010", mode="fac", rows=[], lengths=[1])])

    def test_a_span_ends_with_its_memory_however_long_it_is(self) -> None:
        # Both states start at slot 255, whose step reads 8 bits and whose escape 6. The first flush
        # after that would pass the start of the memory.
        for length in (4, 2**40, MOST):
            self.judge(0, [vector("mans_decode", {"at": 3, "refuse": "stream_exhausted"},
                                  memory="ffff01", mode="fac", rows=[[255] * 63], lengths=[length])])

    def test_a_span_that_reads_nothing_is_held_to_the_size_of_its_line(self) -> None:
        def zeros(length: int, answer: list[int]) -> dict[str, Any]:
            return vector("mans_decode", {"symbols": [answer]}, memory="000001", mode="fac", rows=[[0] * 63], lengths=[length])

        self.judge(0, [zeros(50_000, [0] * 50_000)])
        self.judge(2, [zeros(30_000_000, [0]), zeros(MOST, [0])], "/in/lengths", "1024 symbols for each byte", "2 not judged")
        self.judge(2, [zeros(3, [0] * 3)], "--max-output", flags="--max-output 2")

    def test_a_result_past_the_limit_is_refused(self) -> None:
        self.judge(2, [vector("coding_order", {}, shape=[2**32 - 1] * 3, order="raster")], "--max-")
        self.judge(2, [vector("rate_predict", {}, prev=row(1), rate_num=2**26, rate_den=1, d0=2**26)], "--max-output")
        self.judge(2, [vector("rate_predict", {}, prev=row(1), rate_num=2**100, rate_den=1, d0=2**100)], "32 bits at most")


if __name__ == "__main__":
    unittest.main()
