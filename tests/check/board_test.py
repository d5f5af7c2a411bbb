"""`vectors`, `verify` and `run --expect`, against the boards of board.py."""

import json
import os
import random
import shutil
import struct
import unittest

from board import ROUNDINGS, Fault, Layer, bare, graph_of, npy, random_network, read_npy, run
from gate_case import STATUS, GateCase, layer
from harness import FIXTURES, SANITIZED, SETS, graph_set, relu_chain

TWO_LAYERS = [Layer([[[100], [-90], [7]], [[-3], [127], [127]]], [5, -900], [1518500250, 1234567891], 38),
              Layer([[[90], [-70]], [[11], [120]], [[-5], [3]]], [0, 77, 0], [1999999999] * 3, 37)]


class Board(GateCase):
    def kit(self, layers=TWO_LAYERS, input_range=(-128, 127), width=2, flags=""):
        self.layers = layers
        self.write("net.whg1", graph_of(layers, input_range, width))
        shutil.rmtree(self.folder / "kit", ignore_errors=True)
        report = self.expect(0, f"wai-certify vectors net.whg1 -o kit {flags}").out
        self.vectors = self.load("kit/manifest.json")["vectors"]
        self.inputs = [read_npy(self.read("kit/" + one["inputs"][0]))[2] for one in self.vectors]
        return report

    def board(self, *faults, dumps=(), change=lambda values: values):
        """Writes its results, and gives its outputs."""
        shutil.rmtree(self.folder / "results", ignore_errors=True)
        outputs = []
        for vector, values in zip(self.vectors, self.inputs):
            tensors = run(self.layers, values, *faults)
            outputs.append(change(tensors[-1]))
            self.write("results/" + vector["outputs"][0], npy(outputs[-1]))
            for tensor in dumps:
                self.write(f"results/{vector['name']}/tensor-{tensor}.npy", npy(tensors[tensor - 1]))
        return outputs

    def verify(self, outcome, model="net.whg1", flags=""):
        report = json.loads(self.expect(STATUS[outcome], f"wai-certify verify {model} --vectors kit --results results --format json {flags}").out)
        self.assertEqual(report["outcome"], outcome)
        return report

    def found(self, rule, model="net.whg1"):
        return [(one.get("key"), one.get("actual"), one.get("node")) for one in self.verify("fails", model)["findings"] if one["rule"] == rule]

    def faults_of(self, layers, tried):
        sums = {}
        for values in tried:
            run(layers, values, sums=sums)
        widths = {node: max(t if t >= 0 else ~t for t in own).bit_length() for node, own in sums.items()}
        for node in [*range(len(layers)), None] if len(layers) > 1 else [0]:
            bits = widths.get(node, max(widths.values()))
            yield from (Fault("rounding", name, node) for name in ROUNDINGS)
            yield from (Fault("accumulator", f"s{bits} saturate", node, form) for form in ("finished", "each term"))
            yield from (Fault("accumulator", f"s{bits} wrap", node), Fault("partial", "s16", node), Fault("float32", None, node),
                        Fault("multiplier", "15 bits", node), Fault("multiplier", "15 bits", node, "floor"), Fault("policy", None, node))

    def test_the_kit_exposes_each_fault_and_verify_names_it(self):
        named = set()
        for seed in range(int(os.environ.get("WAI_TEST_ROUNDS", "1")) * (3 if SANITIZED else 9)):
            chance = random.Random(seed)
            layers, (lo, hi), width = random_network(chance, 1 + seed % 3)
            self.kit(layers, (lo, hi), width)
            right = self.board()
            self.verify("holds")
            # The corners at which each first sum is greatest and least, and random inputs.
            others = [[hi if (row[min(x, len(row) - 1)] > 0) == up else lo for row in channel for x in range(width)]
                      for channel in layers[0].weights for up in (True, False)]
            others += [[chance.choice([lo, hi, chance.randint(lo, hi)]) for _ in self.inputs[0]] for _ in range(60)]
            others_right = [run(layers, values)[-1] for values in others]
            for fault in self.faults_of(layers, self.inputs + others):
                with self.subTest(seed=seed, fault=fault):
                    given = self.board(fault)
                    if given == right:
                        self.assertTrue([run(layers, values, fault)[-1] for values in others] == others_right, "the kit misses it")
                        continue
                    causes = self.found("cause")
                    self.assertIn(fault[:3], causes)
                    named.add(fault.key)
                    for cause in causes:
                        if cause[0] == "rounding" or "wrap" in (cause[1] or ""):
                            self.assertEqual([run(layers, values, Fault(*cause))[-1] for values in self.inputs], given, cause)
        self.assertTrue(SANITIZED or named >= {"rounding", "accumulator", "partial", "multiplier", "policy"}, named)

    def test_a_sum_that_passes_through_a_float32(self):
        for shift in (0, 12, 20):
            self.kit([Layer([[[101, 90], [-91, 127], [70, -127], [127, 125]]], [9001], [1], shift, saturate=None)], (-32768, 32767))
            self.board(Fault("float32"))
            self.assertIn(("float32", None, 0), self.found("cause"))

    def test_faults_that_only_look_harmless(self):
        for one, fault in ((Layer([[[1]]], [0], [2**30 + 2**20 + 1], 32, "half_even"), Fault("multiplier", "7 bits", 0)),
                           (Layer([[[127], [127]]], [0], [1], 0, saturate=None), Fault("partial", "s16", 0, "unsigned")),
                             (Layer([[[1]]], [0], [1001], 2, saturate=None), Fault("multiplier", "7 bits", 0))):
            self.kit([one], width=16)
            self.board(fault)
            self.assertIn(fault[:3], self.found("cause"))
        # A clamp to the whole input range, whose output saturates to less.
        clamp = struct.pack("<4B3I2q", 0x0B, 1, 1, 0, 0, 1, 16, -128, 127)
        self.write("net.whg1", relu_chain()[:92] + struct.pack("<IbB2x2q", 1, -128, 1, -10, 10) + clamp)
        self.assertIn("policy", self.expect(0, "wai-certify vectors net.whg1 -o other").out.split("Faults that provably")[0])

    def test_other_forms_of_a_short_accumulator_are_named(self):
        self.kit([Layer([[[100, 90], [-90, 127], [70, -127]]], [9000], [2**30], 30, saturate=None)])
        for fault in (Fault("accumulator", "s15 saturate", 0, "channels last"), Fault("accumulator", "s16 saturate", 0, "bias outside"),
                      Fault("accumulator", "s8 wrap", 0)):
            self.board(fault)
            self.assertIn(fault[:3], self.found("cause"))

    def test_the_report_sorts_the_faults(self):
        # Its one sum reaches 128 * 127 * 2 = 32512, which takes 16 bits. It never lands on a tie.
        report = self.kit([Layer([[[127], [127]]], [0], [1234567891], 31, saturate=None)], (0, 128))
        exposed, harmless = report.split("Faults that are left")[0].split("Faults that provably")
        for words in ("floor", "to_zero", "s15 wrap", "s15 saturate", "15 bits"):
            self.assertIn(words, exposed)
        for words in ("half_even", "half_away", "partial s16; float32"):
            self.assertIn(words, harmless)

    def test_the_files_agree(self):
        self.kit(input_range=(0, 255), flags="--count 7 --layers")
        self.assertEqual(len(self.vectors), 7)
        self.assertEqual(self.inputs[:2], [[0] * 6, [255] * 6])
        for vector, values in zip(self.vectors, self.inputs):
            first, second = run(self.layers, values)
            for name, right in {"input-0": ("u1", (3, 1, 2), values), "tensor-1": ("i1", (2, 1, 2), first), "output-0": ("i1", (3, 1, 2), second)}.items():
                self.assertEqual(read_npy(self.read(f"kit/{vector['name']}/{name}.npy")), right)
                self.assertEqual(self.read(f"kit/{vector['name']}/{name}.bin"), bare(right[2], right[0]))
        self.assertEqual([[int(one) for one in decode["inputs"][0]["data"]] for decode in self.load("kit/vectors.jsonl")["decodes"]], self.inputs)
        self.expect(0, "wai-certify conformance kit/vectors.jsonl")
        self.expect(0, "taskset -c 0 wai-certify vectors net.whg1 -o again --count 7 --layers && diff -r kit again")
        self.expect(1, "wai-certify vectors net.whg1 -o other --count 7 --layers --seed 2 && diff -rq kit other")

    def test_the_size_lets_every_tap_of_a_conv_transpose_meet(self):
        self.write_synth("up", layer(0, k=3, stride=2, pad=1, shift=9) | {"weight": [100] * 9})
        # Four taps of 100 * 128 take 17 bits.
        self.expect(0, "wai-certify vectors up -o kit", "s16 wrap")

    def test_the_header_counts_a_boards_differences(self):
        self.kit([Layer([[[3], [-5]]], [1], [1], 2, saturate=None)], width=1)
        self.write("board.c", """#include <stdio.h>
#include "kit/vectors.h"
static wai_outputs run(const wai_inputs *inputs) {
  static int16_t result;
  wai_outputs outputs;
  result = (int16_t)((3 * inputs->input_0[0] - 5 * inputs->input_0[1] + 1 + HALF + 4096) / 4 - 1024);
  outputs.output_0 = &result;
  return outputs;
}
int main(void) { return printf("%d", (int)wai_count_differences(run)) < 0; }
""")
        wrong = sum(a != b for a, b in zip(self.board(), self.board(Fault("rounding", "floor"))))
        self.assertGreater(wrong, 0)
        for compiler in ("cc -std=c99", "c++ -x c++ -std=c++11"):
            for half, differences in ((2, 0), (0, wrong)):
                line = f"{compiler} -Wall -Wextra -Wpedantic -Wconversion -Werror -DHALF={half} board.c -o board && ./board"
                self.assertEqual(self.expect(0, line).out, str(differences))

    def test_every_kind_of_model_gets_a_kit_that_a_right_board_passes(self):
        self.write("odd/g.whg1", relu_chain(1).replace(struct.pack("<2q", -128, 127), struct.pack("<2q", -2**63, 2**63 - 1)))
        self.write("odd/set.json", graph_set({"*/ oops(.whg1": "g.whg1"}))
        for model, flags in {"odd": "", f"{SETS}/int_synth_acc32": "--size 2x3", f"{SETS}/wmb1_0": "--role entropy", f"{SETS}/world_0": "--role T",
                             f"{SETS}/jpegai_acc32": "--role hs_y", f"{FIXTURES}/tflite/example.tflite": "--layers"}.items():
            with self.subTest(model):
                self.expect(0, f"rm -rf kit results; wai-certify vectors {model} -o kit --count 8 --time-limit 1 {flags}")
                self.expect(0, "for x in 'c -std=c99' c++; do cc -x $x -Wall -Wextra -Wpedantic -Werror -fsyntax-only kit/vectors.h || exit 1; done")
                self.assertNotIn(b"oops", self.read("kit/vectors.h"))
                self.assertEqual(b"SOFTMAX" in self.read("kit/README.txt"), "tflite" in model)
                self.expect(0, "cp -r kit results && rm results/*/*.npy")
                self.assertIn("no proof", self.verify("holds", model)["headline"])
                self.assertEqual((self.folder / "kit/vectors.jsonl").exists(), "tflite" not in model)
                self.expect(0, "[ ! -e kit/vectors.jsonl ] || wai-certify conformance kit/vectors.jsonl")
                first = self.load("kit/manifest.json")["vectors"][0]
                inputs = "".join([f" --input kit/{path}" for path in first["inputs"]] + [f" --scalar={one}" for one in first["scalars"]])
                expected = "".join(f" --expect kit/{path}" for path in first["outputs"])
                self.expect(0, f"wai-certify run {model} {flags if 'role' in flags else ''} {inputs} {expected}")

    def test_a_fault_is_followed_through_a_state(self):
        # The output is the state, and the next state is the input times 3/4, rounded half up.
        one = graph_of([Layer([[[3]]], [0], [1], 2)], (-128, 127), 1)
        state = struct.pack("<3IB3xI4xq", 2, 1, 1, 1, 1, 0)
        self.write("net.whg1", one[:8] + struct.pack("<2I2H", 3, 1, 2, 2) + one[20:64] + state + struct.pack("<2I", 2, 1) + one[68:116] + one[68:92] + one[116:])
        self.expect(0, "wai-certify vectors net.whg1 -o kit")
        vectors = self.load("kit/manifest.json")["vectors"]
        self.assertEqual([one["reset"] for one in vectors[:5]], [True, False, False, False, True])
        for half in (2, 0):
            for vector in vectors:
                held = 0 if vector["reset"] else now
                now = (3 * read_npy(self.read("kit/" + vector["inputs"][0]))[2][0] + half) >> 2
                self.write("results/" + vector["outputs"][0], npy([held]))
                self.write("results/" + vector["outputs"][1], npy([now]))
            self.verify("holds") if half else self.assertIn(("rounding", "floor", 0), self.found("cause"))

    def test_a_difference_with_no_cause_says_how_far_off_it_is(self):
        self.kit()
        right = self.board()
        self.write("results/v03/output-0.npy", npy([*right[3][:4], right[3][4] + 300, right[3][5]]))
        report = self.verify("fails")
        self.assertEqual([(one["rule"], one["expected"], one["actual"]) for one in report["findings"]], [("differs", str(right[3][4]), str(right[3][4] + 300))])
        self.assertIn("v03, output 0: element [2, 0, 0]", report["findings"][0]["message"])
        self.assertEqual(report["samples"], {"values": 192, "differing": 1, "largest": "300"})
        self.assertIn("no cause is named", report["headline"])
        self.assertIn("the time ran out", self.verify("fails", flags="--time-limit 0")["headline"])
        # One stray value is enough to rule out a fault that explains all the others.
        given = self.board(Fault("rounding", "floor"))
        self.write("results/v31/output-0.npy", npy([1000, *given[31][1:]]))
        self.assertEqual(self.found("cause"), [])

    def test_a_right_file_does_not_hide_a_wrong_one_beside_it(self):
        self.kit()
        for suffix in ("bin", "npy"):
            self.expect(0, f"rm -rf results; cp -r kit results; cp kit/v00/output-0.{suffix} results/v01/")
            self.verify("fails")

    def test_slips_of_the_harness(self):
        self.kit()
        self.board(change=lambda values: values[0::2] + values[1::2])
        self.assertEqual(self.found("cause"), [("layout", "channels last", None)])
        self.board(change=lambda values: [one + 128 for one in values])
        self.assertEqual(self.found("cause"), [("offset", "128", None)])
        for vector, values in zip(self.vectors, self.board(change=lambda values: [one - 3 for one in values])):
            (self.folder / "results" / vector["outputs"][0]).unlink()
            self.write(f"results/{vector['name']}/output-0.bin", bare(values, "i1"))
        self.assertEqual(self.found("cause"), [("offset", "-3", None)])
        self.inputs = [values[0::3] + values[1::3] + values[2::3] for values in self.inputs]
        self.board()
        self.assertIn("read the inputs", self.verify("fails")["headline"])

    def test_dumped_layers_name_the_first_difference(self):
        self.kit()
        self.board(dumps=[1, 2])
        self.verify("holds")
        for node in (0, 1):
            self.board(Fault("rounding", "floor", node), dumps=[1])
            self.assertEqual(self.found("first-difference"), [(None, None, node)])
            self.assertEqual(self.found("cause"), [("rounding", "floor", node)])
        self.board(Fault("rounding", "floor", 0), dumps=[2])
        self.expect(1, "wai-certify verify net.whg1 --vectors kit --results results", "were not dumped", "at node 0 (conv), the rounding is floor")
        self.board(Fault("rounding", "floor", 0), Fault("policy", None, 1), dumps=[1])
        self.assertEqual(self.found("cause"), [])
        self.expect(1, "wai-certify verify net.whg1 --vectors kit --results results", "is as if the rounding is floor")
        self.board(dumps=[1], change=lambda values: [99, 7, -100, 3, 0, 1])
        self.assertNotIn("as if", self.expect(1, "wai-certify verify net.whg1 --vectors kit --results results").out)
        self.write("results/v03/tensor-0.npy", npy([0] * 6))
        self.assertEqual(self.found("first-difference"), [])

    def test_missing_and_unreadable_results(self):
        self.kit()
        self.board()
        line = "wai-certify verify net.whg1 --vectors kit --results results"
        self.expect(0, "rm results/v05/output-0.npy")
        self.assertEqual([one["rule"] for one in self.verify("undetermined")["findings"]], ["missing"])
        for name, content, words in (("bin", b"12345", "it has 5 bytes"), ("npy", npy([1] * 7), "its shape is [7]"), ("npy", b"1 2 3", "no NumPy")):
            self.write(f"results/v05/output-0.{name}", content)
            self.refuses(line, f"results/v05/output-0.{name}", words)
            self.expect(0, "rm results/v05/*")
        manifest = self.load("kit/manifest.json")
        first = manifest["vectors"][0]
        for change, words in (({"model_sha256": "0" * 64}, "another model"), ({"vectors": []}, "it is empty"),
                              ({"vectors": [first | {"outputs": []}]}, "needs 1 path"), ({"vectors": [first | {"inputs": ["../x.npy"]}]}, "lead out"),
                              ({"vectors": [first | {"inputs": ["x.npy"]}]}, "no such file"), ({"vectors": [first | {"scalars": [1]}]}, "refuses the inputs of v00")):
            self.write("kit/manifest.json", manifest | change)
            self.refuses(line, words)
        long = "/".join(["v" * 200] * 10)
        for change, words in (({"outputs": [long]}, "no result at all"), ({"name": long, "scalars": [1]}, "refuses the inputs of vvv")):
            self.write("kit/manifest.json", manifest | {"vectors": [first | change]})
            self.assertLess(len(self.refuses(line, words).err), 400)
        self.write("kit/manifest.json", manifest)
        self.refuses("rm -r results/*; " + line, "no result at all")
        self.refuses("wai-certify verify net.whg1 --vectors results --results kit", "no manifest.json")
        self.refuses("wai-certify verify net.whg1 --vectors kit --results nowhere", "no such folder")

    def test_verify_does_not_trust_the_kits_outputs(self):
        self.kit()
        self.expect(0, "cp kit/v00/output-0.* kit/v01/ && cp -r kit results")
        self.verify("fails")
        self.board()
        self.verify("holds")

    def test_what_cannot_be_made_is_refused(self):
        self.kit()
        for line, words in {"net.whg1 -o kit": "new or empty", "net.whg1 -o net.whg1": "new or empty", "net.whg1 -o a/b": "does not exist",
                            "net.whg1 -o new --count 0": "from 1 to", "net.whg1 -o new --size 3": "16x24", "net.whg1 -o new --size 9x9": "at the size 9x9",
                            f"{SETS}/world_0 -o new": "--role", f"{SETS}/int_synth_past_i64 -o new": "acc64",
                            f"{FIXTURES}/tflite/example.tflite -o new --size 4x4": "its own input shapes"}.items():
            self.refuses_and_changes_nothing(f"wai-certify vectors {line}", words)
        self.expect(0, "mkdir empty && wai-certify vectors net.whg1 -o empty --time-limit 0 --count 1 && ls empty/v00")

    def test_run_expect(self):
        self.kit()
        right = self.board()[2]
        line = "wai-certify run net.whg1 --input kit/v02/input-0.npy --expect "
        self.expect(0, line + "results/v02/output-0.npy")
        self.expect(0, line + "kit/v02/output-0.bin")
        self.write("wrong.npy", npy([right[0], right[1] - 7, *right[2:]]))
        self.expect(1, line + "wrong.npy", f"element [0, 0, 1] is {right[1] - 7}, where the model gives {right[1]}", "1 of 6 values (16.7%) differ, by at most 7")
        self.refuses(line + "wrong.npy --expect wrong.npy", "is needed 1 time")

    def test_an_audit_names_the_next_step(self):
        self.expect(0, f"wai-certify audit {FIXTURES}/example --target acc32", "wai-certify vectors")


if __name__ == "__main__":
    unittest.main()
