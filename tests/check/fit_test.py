"""`fit` as a user runs it. Each expected range follows from the weights by hand."""

import json
import struct
import unittest

from gate_case import STATUS, GateCase, layer
from harness import FIXTURES, SETS, graph_set, relu_chain

MOST = 2**31 - 1
DERIVED, SATURATE, CHECK = range(3)


def graph(input_range, *nodes):
    """Of one channel. A node is (input, weight) for a conv, or (input, None) for a relu, and may end in a policy."""
    tensors = [(CHECK, *input_range)] + [node[2:] or (DERIVED, 0, 0) for node in nodes]
    records = []
    for output, (source, weight, *_) in enumerate(nodes, 1):
        parameters = b"" if weight is None else struct.pack("<8IB3x6B2xBq", 1, 1, 1, 1, 1, 0, 0, 1, 8, 0, 0, 0, 1, 0, 0, 0, weight)
        records.append(struct.pack("<4B3I", 0x0C if weight is None else 1, 1, 1, 0, source, output, len(parameters)) + parameters)
    return b"".join([relu_chain(len(nodes))[:68], *(struct.pack("<IbB2x2q", 1, -128, *one) for one in tensors), *records])


class Fit(GateCase):
    def setUp(self):
        super().setUp()
        self.copy(FIXTURES / "unfitted", "model")

    def fit(self, outcome, arguments):
        report = json.loads(self.expect(STATUS[outcome], f"wai-certify fit {arguments} --format json").out)
        self.assertEqual(report["outcome"], outcome)
        return report

    def changes(self, arguments):
        return [(one["tensor"], one["policy"], int(one["lo"]), int(one["hi"]), one["harmless"])
                for one in self.fit("holds", arguments)["changes"]]

    def samples(self, values, name="samples.json"):
        self.write(name, {"inputs": [{"shape": [1, 1, len(values)], "data": list(values)}]})

    def outputs(self, model):
        return json.loads(self.expect(0, f"wai-certify run {model} --input samples.json").out)["outputs"][0]["data"]

    def unwritten(self, outcome, arguments, *words):
        before = self.files()
        self.expect(STATUS[outcome], f"wai-certify fit {arguments} -o out", "out is not written", *words)
        self.assertEqual(self.files(), before)

    def test_a_harmless_repair_is_as_wide_as_the_goal_allows(self):
        self.assertEqual(self.changes("model -o out"), [(4, "saturate", 0, (MOST - 2**22) // 1200, True)])
        self.expect(0, "wai-certify out --require acc32")
        self.samples(range(-128, 128))
        self.assertEqual(self.outputs("out"), self.outputs("model"))
        self.expect(0, "wai-certify fit model -o out", "A runtime loads it in place of")

    def test_a_model_that_meets_the_goal_is_written_as_it_is(self):
        self.write("model.whg1", relu_chain(3))
        self.assertEqual(self.changes("model.whg1 -o out --time-limit 0"), [])
        self.assertEqual(self.read("out"), relu_chain(3))
        self.assertEqual(self.changes("model -o out --require acc64"), [])
        self.assertEqual(self.changes("model -o out --target acc32"), [])

    def test_one_policy_before_a_fork_serves_both_branches(self):
        self.expect(0, "wai-certify model --emit-graphs lowered")
        lowered = next(iter(self.files("lowered").values()))
        head, tensors, nodes = lowered[:68], lowered[68:68 + 24 * 7], lowered[68 + 24 * 7:]
        branch = graph((0, 0), (0, None), (0, 1200))[68 + 24 * 3:]
        branch = struct.pack("<4B3I", 0x0C, 1, 1, 0, 3, 7, 0) + branch[16:20] + struct.pack("<2I", 7, 8) + branch[28:]
        self.write("fork", head[:8] + struct.pack("<2I", 9, 8) + head[16:] + tensors + tensors[-24:] * 2 + nodes + branch)
        self.assertEqual([change[0] for change in self.changes("fork -o out")], [3])

    def test_a_reviewer_is_shown_a_cut_and_no_harmless_repair(self):
        self.assertNotIn("::notice", self.expect(0, "wai-certify fit model -o out --format github").out)
        self.write("net", graph((-128, 127), (0, 1000), (1, 2**20)))
        self.assertRegex(self.expect(0, "wai-certify fit net -o cut --allow-change --format github").out, "::notice .*may change real values")

    def test_a_check_is_dropped_only_if_it_never_refuses(self):
        self.write("idle", graph((-5, 5), (0, 3, CHECK, -15, 15)))
        self.assertEqual(self.changes("idle -o out"), [(1, "derived", -15, 15, True)])
        self.write("active", graph((-5, 5), (0, 3, CHECK, -14, 15)))
        self.expect(0, "rm out")
        self.unwritten("fails", "active", "the checked result reaches -15")
        self.assertEqual(self.changes("active -o out --allow-change"), [(1, "saturate", -14, 15, False)])

    def test_an_overflow_fails_with_a_witness_or_is_cut(self):
        self.write("net", graph((-128, 127), (0, 1000), (1, 2**20)))
        self.unwritten("fails", "net", "wai-certify fit net -o out --require acc32 --allow-change")
        witness = self.fit("fails", "net -o out --witness-dir w")["findings"][0]["witness"]
        self.assertGreater(abs(int(self.load(witness)["value"])), MOST)
        self.samples([-3, -2, 0, 2, 5])
        self.assertEqual(self.changes("net -o out --allow-change"), [(1, "saturate", -2048, 2047, False)])
        report = self.fit("holds", "net -o out --allow-change --samples samples.json")
        self.assertEqual(report["samples"], {"values": 5, "differing": 2, "largest": str((5000 - 2047) << 20)})
        self.assertIn("the model changed", report["headline"])
        self.fit("fails", "net -o out --check")
        self.fit("holds", "net -o out --check --allow-change")

    def test_real_operands_show_that_the_standards_bound_cannot_be_met(self):
        # The last sum adds a value and its negative's relu, so at most one of them is not 0.
        self.write_synth("apart", layer(0, out_ch=2, bias=[0, 0], relu=True) | {"weight": [100, -100]},
                         layer(0, in_ch=2) | {"weight": [100000, 100000]})
        self.expect(0, "wai-certify audit apart --target acc32")
        self.unwritten("fails", "apart", "reach both ends of [0, 12800]")

    def test_a_state_is_narrowed_to_what_feeds_it(self):
        def with_state(fed):
            one = graph((-5, 5), (0, None), (1, 1000), (2, 0, *fed))
            state = struct.pack("<3IB3xI4xq", 1, 0, 0, 1, 0, 7)
            tensors = one[68:92] + struct.pack("<IbB2x2q", 1, -128, CHECK, -2**30, 2**30) + one[116:164]
            return one[:12] + struct.pack("<IH", 2, 2) + one[18:64] + state + one[64:68] + tensors + one[180:]

        self.write("net", with_state((SATURATE, -100, 100)))
        self.assertEqual(self.changes("net -o out"), [(1, "saturate", -(2**31 // 1000), MOST // 1000, True)])
        self.fit("holds", "net -o out --check")
        # A cut of what feeds the state takes the proof away from the state's own policy.
        self.write("cut", self.read("out").replace(struct.pack("<2q", -100, 100), struct.pack("<2q", 50, 100)))
        self.assertEqual(self.changes("net -o cut --check --allow-change")[0][-1], False)

    def test_a_cut_may_reach_a_narrower_mode(self):
        self.write("net", graph((-1000, 1000), (0, 100)))
        modes = [{"activation": "s8", "weight": "s8"}, {"activation": "s16", "weight": "s4"}]
        for by_type in (False, True):
            self.write("target.json", {"by_type": by_type, "operators": "software",
                                       "modes": [mode | {"accumulator": "s32", "requant": "software"} for mode in modes]})
            self.assertNotIn("No policy can", self.expect(1, "wai-certify fit net -o out --target target.json").out)
            self.assertEqual(self.changes("net -o out --target target.json --no-rewrites --allow-change"), [(0, "saturate", -128, 127, False)])

    def test_no_policy_mends_a_constant(self):
        self.write("net", graph((0, 1), (0, 2**31)))
        for flags in ("", "--allow-change", "--target tosa-int8 --allow-change"):
            self.unwritten("fails", f"net {flags}", "No policy can")
        self.unwritten("fails", f"{FIXTURES}/audit-cases/half-even.whg1 --target tosa-int8 --allow-change", "No policy can")

    def test_the_samples_place_a_window(self):
        self.write("net", graph((-1000, 1000), (0, 1), (1, 1)))
        self.write("target.json", {"modes": [{"activation": "s16", "weight": "s8", "accumulator": "s32", "requant": "software", "stored": "z8"}],
                                   "operators": "software"})
        for values in (range(-240, 10), range(-10, 240)):
            self.samples(values)
            self.assertEqual(self.fit("holds", "net -o out --target target.json --allow-change --samples samples.json")["samples"]["differing"], 0)
            self.expect(0, "wai-certify audit out --target target.json")
        self.samples([-900] + [200] * 50 + [-20] * 50)
        self.assertEqual(self.fit("holds", "net -o out --target target.json --allow-change --samples samples.json")["samples"]["differing"], 1)

    def test_an_input_range_is_declared(self):
        self.write("net", graph((-2**40, 2**40), (0, 3)))
        self.unwritten("fails", "net")
        self.expect(0, "wai-certify fit net -o out --input-range 0:255", "input 0 within [0, 255]")
        self.assertEqual(self.read("out"), graph((0, 255), (0, 3)))
        self.fit("holds", "net -o out --input-range 0:255 --check")
        self.fit("fails", "net -o out --check")
        self.assertEqual(self.changes("net -o out --allow-change"), [(0, "saturate", -(2**31 // 3), MOST // 3, False)])

    def test_a_model_past_acc64_is_fitted_too(self):
        self.write("net", graph((-128, 127), (0, 2**40), (1, 2**40)))
        self.samples([1])
        self.expect(0, "wai-certify fit net -o out --require acc64 --allow-change --samples samples.json", "could not be compared")
        self.expect(0, "wai-certify out")

    def test_several_graphs_make_a_folder(self):
        self.write("two/a.whg1", graph((-5, 5), (0, 3, CHECK, -15, 15)))
        self.write("two/b.whg1", relu_chain())
        self.write("two/set.json", graph_set({"a.whg1": "a.whg1", "in/b.whg1": "b.whg1"}))
        self.fit("holds", "two -o out/")
        self.expect(0, "wai-certify out --require acc32 -o out/cert.json")
        self.assertEqual(self.load("out/set.json")["capability"], "example.graphs")
        self.assertEqual(self.read("out/in/b.whg1"), relu_chain())
        self.fit("holds", "two -o out --check")
        self.write("two/b.whg1", relu_chain(2))
        self.fit("fails", "two -o out --check")
        self.fit("holds", "two -o out")
        self.assertEqual(sorted(self.files("out")), ["a.whg1", "cert.json", "in/b.whg1", "set.json"])
        self.assertEqual(self.read("out/in/b.whg1"), relu_chain(2))

        self.write("two/a.whg1", relu_chain(5))
        self.refuses_and_changes_nothing("wai-certify fit two -o two", "is not written over")
        self.refuses_and_changes_nothing("wai-certify fit two -o out/cert.json", "is no folder")
        self.refuses_and_changes_nothing("wai-certify fit two -o nowhere/out", "cannot be written")
        self.expect(0, "rm -r out/in && ln -s ../model out/in")
        self.refuses_and_changes_nothing("wai-certify fit two -o out", "a link")
        self.expect(0, "rm out/in && touch out/in")
        self.refuses_and_changes_nothing("wai-certify fit two -o out", "out/in is no folder")

    def test_what_cannot_be_written_is_refused(self):
        for line, words in {"model -o model/int_synth.json": "is not written over",
                            "model -o model --keep-format --allow-change": "is not written over",
                            "model -o new/set.json": "the folder",
                            "model -o -": "needs a path",
                            "model": "--output is required",
                            "model -o out --require acc32 --target fp32": "excludes",
                            "model -o out --samples model/set.json": "a decode is",
                            "model -o out --keep-format --input-range 0:1": "cannot declare an input range",
                            f"{SETS}/whm1_0 -o out --keep-format": "is for an int_synth set",
                            f"{FIXTURES}/tflite/example.tflite -o out": "has no such policies"}.items():
            self.refuses_and_changes_nothing(f"wai-certify fit {line}", words)

    def test_a_retrained_model_makes_the_fitted_one_stale(self):
        self.fit("fails", "model -o out --check")
        self.fit("holds", "model -o out")
        before = self.files()
        self.fit("holds", "model -o out --check --require acc32")
        self.fit("fails", "model -o out --check --target tosa-int8")
        self.fit("undetermined", "model -o out --check --time-limit 0")
        self.assertEqual(self.files(), before)
        cap = struct.pack("<q", (MOST - 2**22) // 1200)
        self.write("low", self.read("out").replace(cap, struct.pack("<q", 128 * 100 * 100 - 1)))
        self.assertEqual(self.fit("fails", "model -o low --check")["changes"][0]["harmless"], False)
        self.write("model/int_synth.json", self.read("model/int_synth.json").replace(b"1200", b"1199"))
        self.expect(1, "wai-certify fit model -o out --check", "more than its policies", "To fit it again: wai-certify fit model -o out")

    def test_keep_format_moves_as_few_bits_as_it_can(self):
        self.samples(range(-128, 128))
        self.unwritten("undetermined", "model --keep-format", "--allow-change")
        self.write_synth("odd", layer(1001), layer(20001, shift=24, bias=[-7], note="kept"))
        report = self.fit("holds", "odd -o out --keep-format --allow-change --samples samples.json")
        self.assertEqual(self.load("out/int_synth.json")["layers"], [layer(1001, shift=1), layer(20001, shift=23, bias=[-3], note="kept")])
        self.expect(0, "wai-certify out --require acc32", "int_synth/1")
        differing = sum(a != b for a, b in zip(self.outputs("odd"), self.outputs("out")))
        self.assertEqual((report["samples"]["values"], report["samples"]["differing"]), (256, differing))
        self.assertEqual([one["harmless"] for one in report["changes"]], [False])
        self.fit("holds", "odd -o out --keep-format --allow-change --check")
        self.fit("fails", "model -o out --keep-format --allow-change --check")
        self.fit("holds", "odd/int_synth.json -o lone.json --keep-format --allow-change")
        self.assertEqual(self.read("lone.json"), self.read("out/int_synth.json"))

    def test_a_layer_with_no_shift_takes_the_bits_from_the_next(self):
        self.write_synth("chain", layer(1001), layer(40001), layer(1, shift=25))
        self.fit("holds", "chain -o out --keep-format --allow-change")
        self.assertEqual([one.get("shift", 0) for one in self.load("out/int_synth.json")["layers"]], [2, 0, 23])
        self.expect(0, "rm -r out")
        for layers in ([layer(2**25)], [layer(1001), layer(40001, shift=1)]):
            self.write_synth("stuck", *layers)
            self.unwritten("undetermined", "stuck --keep-format --allow-change")

    def test_nothing_is_written_when_the_time_runs_out(self):
        for flags in ("", "--allow-change", "--keep-format --allow-change"):
            self.unwritten("undetermined", f"model --time-limit 0 {flags}", "the time ran out")

    def test_the_advice_names_fit_and_can_be_followed(self):
        self.expect(0, "wai-certify model -o model/cert.json", "wai-certify fit model -o fitted --require acc32")
        for status, line in ((1, "model --require acc32"), (1, "check . --require acc32"), (0, "audit model --target acc32"),
                             (1, "audit model --target fp32")):
            result = self.expect(status, f"wai-certify {line}", "wai-certify fit ")
            advice = next(text for text in (result.out + result.err).splitlines() if "wai-certify fit " in text)
            self.expect(0, advice[advice.index("wai-certify fit "):] + " && rm fitted")
        self.policy({"path": "model/set.json", "targets": ["fp32"]})
        self.expect(1, "wai-certify check .", "wai-certify fit model/set.json -o fitted --target fp32 --allow-change")
        for line in (f"audit {FIXTURES}/audit-cases/half-even.whg1 --target tosa-int8", f"audit {FIXTURES}/tflite/example.tflite --target x86-avx2"):
            self.assertNotIn("wai-certify fit", self.expect(1, f"wai-certify {line}").out)


if __name__ == "__main__":
    unittest.main()
