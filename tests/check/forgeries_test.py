"""A lone certificate that breaks one relation fails for that relation. The values are worked out from §8.3."""

import json
import struct
import unittest
from typing import Any

from gate_case import CORPUS, GateCase
from harness import FIXTURES, canonical, relu_chain

NO_SHIFT = bytes([0, 0, 0, 1, 0, 0, 0, 0, 0])


def one_node(code: int, parameters: bytes = b"", reads: int = 1, outputs: int = 1, channels: int = 1) -> bytes:
    """Its input lies in [-3, 5], and is 4 by 4 at most."""
    return b"".join([
        struct.pack("<4s2B2x2I3H2xI4x3I20xI", b"WHG1", 1, 1, outputs + 1, 1, 1, 1, 0, 2**26, 0, 4, 4, 1),
        struct.pack("<IbB2x2q", channels, -128, 2, -3, 5),
        struct.pack("<IbB2x2q", 1, -128, 0, 0, 0) * outputs,
        struct.pack(f"<3Bx{reads + outputs + 1}I", code, reads, outputs, *[0] * reads, *range(1, outputs + 1), len(parameters)),
        parameters,
    ])


RQ = "rq.t rq.p rq.q rq.y result"
# For each graph: the intervals to replace, their new ends, and the words of the first finding on the node.
FORGERIES = {
    "conv": (one_node(0x01, struct.pack("<8IB3x", 1, 1, 1, 1, 1, 0, 0, 1, 1) + NO_SHIFT + b"\2"), [
        ("conv.acc", -5, 10, "conv.acc is [-5, 10], but it must hold 0 and every term"),
        ("rq.t", -6, 11, "must equal the accumulator"),
        ("rq.p", 1, 10, "rq.p is [1, 10], but it must hold 0"),
        ("rq.q", 1, 10, "rq.q is [1, 10], but it must hold 0"),
        ("rq.q", -7, 10, "must be no further from 0 than rq.p"),
        ("rq.y result", -6, 2**64, "must be rq.q plus a bias"),
        ("result", -6, 9, "must equal rq.y"),
        ("conv.term", -5, 10, "must be the input times weights within mac's w_bits"),
        ("conv.term", -3, 5, "must hold the input times a weight that needs mac's w_bits"),
        ("input", -3, 9, "must come from an input of mac's a_bits"),
    ]),
    "mul": (one_node(0x10, NO_SHIFT, reads=2), [
        ("rq.t", -15, 24, "must equal mul.p"),
        ("rq.y result", -15, 24, "must equal rq.q"),
        (f"mul.p {RQ}", -15, 24, "must be the product of the inputs"),
    ]),
    "gram": (one_node(0x1D, struct.pack("<I", 1) + NO_SHIFT, reads=2), [
        ("gram.acc", -240, 399, "must be a multiple of the term's hull with 0"),
        ("rq.t", -240, 399, "must equal the accumulator"),
        ("rq.q", -240, 399, "must follow from rq.t and rq.p by one shift"),
        ("input", -3, 4, "must be the product of the inputs"),
    ]),
    "rescale": (one_node(0x02, NO_SHIFT), [(RQ, -3, 4, "must be the input plus its pre bias")]),
    "igdn": (one_node(0x12, struct.pack("<2IB7xiq", 0, 0, 4, 1, 0)), [
        ("igdn.x2", 0, 24, "must have squares as its ends"),
        ("igdn.x2", 2, 25, "must have squares as its ends"),
        ("igdn.gx2", 0, 24, "must be igdn.x2 times a range of gammas"),
        ("igdn.term", 0, 24, "must be igdn.gx2 shifted down"),
        ("igdn.N", 0, 24, "must hold 0 and igdn.term"),
        ("igdn.r", 0, 6, "must lie between 0 and the root of igdn.N"),
        ("result", -15, 24, "must be igdn.xr shifted down"),
        ("igdn.x2 igdn.gx2 igdn.term", 0, 16, "must be the square of the input"),
        ("igdn.xr result", -15, 24, "must be the input times igdn.r"),
    ]),
    "l2norm": (one_node(0x19, struct.pack("<Q", 4)), [
        ("l2.vk", 0, 2**32, "must be the rule's constant"),
        ("result", 0, 2**16, "must be the rule's constant"),
        ("l2.T", 1, 404, "must run from 0 to at least 1"),
        ("l2.T", 0, 25, "must pass the square of the input"),
        *[("l2.k", lo, hi, "must be [0, 2^32 div isqrt(eps)]") for lo, hi in [(1, 2**31), (0, 2**31 + 1), (0, 1)]],
    ]),
    "layernorm_c": (one_node(0x18, struct.pack("<QB7xiq", 4, 4, 1, 0)), [
        ("ln.v", 0, 68, "must start at an eps of 1"),
        ("ln.k", 0, 5, "must be what the operator's rule gives"),
        ("ln.ng", -1, 1, "must be a multiple of ln.n"),
        ("result", 0, 1, "must be as wide as ln.ng >> 16"),
    ]),
    "softmax": (one_node(0x1A), [("sm.sum", 0, 65552, "must be that of a legal width"), ("sm.diff", -7, 0, "rule gives")]),
    "elu": (one_node(0x1C, struct.pack("<q", 1)), [("elu.p", -2**90, 17, "a 64-bit alpha"), ("result", -1, 4, "rule gives")]),
    "leaky": (one_node(0x0D, struct.pack("<qI", 4, 1)), [
        ("leaky.p", -13, -4, "must be a multiple of the input"), ("result", -5, 5, "must follow from leaky.p and the input")]),
    "lut16": (one_node(0x04, b"\x80\x80" + bytes(2 + 2**17)), [
        ("result", 0, 2**15, "must fit 16 bits"),
        *[("input", lo, hi, "must be entries of a table that the input stays in") for lo, hi in [(-3, 32768), (-32768, 5)]],
    ]),
    "clamp": (one_node(0x0B, struct.pack("<2q", 0, 4)), [("result", 0, 2**63, "must fit 64 bits"), ("result", 0, 6, "must be the input, clamped")]),
    "relu": (one_node(0x0C), [("result", -1, 5, "must not be negative"), ("result", 0, 4, "rule gives")]),
    "chunk_add": (one_node(0x07, channels=2), [("result", -5, 10, "must have even ends"), ("result", -6, 9, "must have even ends")]),
    "subpos_split": (one_node(0x15, bytes(range(4)), outputs=4), [("result", -3, 4, "must be the same for every output")]),
    "fill": (one_node(0x17, bytes(16)), [("result", 0, 1, "must be a constant or a scalar's range")]),
}


def with_ends(interval: dict[str, str], lo: int, hi: int) -> None:
    interval.update(lo=str(lo), hi=str(hi))
    if "bits" in interval:
        interval["bits"] = str(1 + max((end if end >= 0 else ~end).bit_length() for end in (lo, hi)))


class Forgeries(GateCase):
    def certificate_of(self, graph: bytes) -> Any:
        self.write("model/graph", graph)
        return json.loads(self.shell("wai-certify model/graph").out)

    def messages(self, certificate: Any, rule: str = "certificate-consistency") -> str:
        self.write("forged.json", canonical(certificate))
        report = json.loads(self.shell("wai-certify check forged.json --no-model --format json").out)
        return "\n".join(one["message"] for one in report["findings"] if one["rule"] == rule and one["outcome"] != "holds")

    def test_each_relation(self) -> None:
        for op, (graph, forgeries) in FORGERIES.items():
            true = self.certificate_of(graph)
            self.assertEqual((true["graphs"][0]["nodes"][0]["op"], self.messages(true)), (op, ""))
            for keys, lo, hi, words in forgeries:
                with self.subTest(f"{op}: {keys}"):
                    forged = json.loads(canonical(true))
                    (node,) = forged["graphs"][0]["nodes"]
                    places = node["intermediates"] | {"result": node["out"][0]["result"], "input": forged["graphs"][0]["inputs"][0]}
                    for key in keys.split():
                        with_ends(places[key], lo, hi)
                    self.assertIn(words, self.messages(forged).partition("\n")[0])

    def test_a_saturated_node_has_a_bound_of_200_bits(self) -> None:
        for bits, is_forged in [(199, True), (200, False)]:
            certificate = self.certificate_of(relu_chain())
            (node,) = certificate["graphs"][0]["nodes"]
            node["saturated"] = True
            with_ends(node["out"][0]["result"], 0, 2 ** (bits - 1) - 1)
            self.assertEqual("no bound comes near 2^255" in self.messages(certificate), is_forged)

    def test_a_digest_and_a_count_have_their_form(self) -> None:
        true = self.certificate_of(relu_chain())
        for digest in ("0" * 63, "0" * 65, "A" * 64):
            self.assertIn("64 hex digits", self.messages(true | {"set_sha256": digest}, "certificate-form"))
        for key, value in [("tensor", 2**32), ("max_h", -1), ("hi", 2**63)]:
            forged = json.loads(canonical(true))
            forged["graphs"][0]["inputs"][0][key] = str(value)
            self.assertIn("it must lie in [", self.messages(forged, "certificate-form"))

    def test_what_a_graph_or_a_set_could_not_have(self) -> None:
        true = self.certificate_of(FORGERIES["gram"][0])
        (graph,) = true["graphs"]
        for side, words in [("0", "an unsized graph cannot hold this operator"), ("8193", "more than 2^26 elements")]:
            inputs = [graph["inputs"][0] | {"max_h": side, "max_w": side}]
            self.assertIn(words, self.messages(true | {"graphs": [graph | {"inputs": inputs}]}))
        self.assertIn("a name of its own", self.messages(true | {"graphs": [graph, graph]}))

    def test_the_input_of_a_lowering(self) -> None:
        for name, words in [("int_synth_acc32", "one checked input of [-128, 127], with max_h 0"), ("whm1_splat_0", "one checked input of [")]:
            certificate = json.loads((CORPUS / "sets" / name / "expected.cert.json").read_bytes())
            certificate["graphs"][0]["inputs"][0]["policy"] = "saturate"
            self.assertIn(words, self.messages(certificate))

    def test_a_foreign_model_has_one_graph(self) -> None:
        true = self.certificate_of((FIXTURES / "tflite/verdicts/sum-fits.tflite").read_bytes())
        self.assertEqual(self.messages(true), "")
        for change, words in [({"graphs": true["graphs"] * 2}, "gives one graph"), ({"capability": "c"}, "has no capability"),
                              ({"graphs": [true["graphs"][0] | {"name": "other"}]}, "gives one graph")]:
            self.assertIn(words, self.messages(true | change))


if __name__ == "__main__":
    unittest.main()
