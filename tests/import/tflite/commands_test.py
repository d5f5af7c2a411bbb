"""What each command says of a .tflite model, and what a target makes of its operators."""

import json
import math
import random
import unittest

from model import Model
from foreign_case import ForeignCase, numbers, read_npy
from tflite_case import EXAMPLE, OWN

CUSTOM = OWN / "ops/cut-custom-int8.tflite"


def case(name):
    return OWN / "ops" / f"{name}.tflite"


def mode(**members):
    unit = {"multiplier": "u31", "shift": [0, 62], "rounding": ["half_up", "double"]}
    return {"activation": "z8", "weight": "s8", "accumulator": "s32", "bias": "s32", "requant": [unit]} | members


def zeros(shape):
    return {"shape": shape, "data": [0] * math.prod(shape)}


class Commands(ForeignCase):
    def conv(self, model, x, bias=0, scale=300.0, zero=0, taps=(1, 1), **options):
        w = model.tensor([1, *taps, x.shape[3]], data=[127] * math.prod(taps) * x.shape[3])
        return model.conv(x, w, [bias], scale, zero, **options)

    def save(self, model):
        return model.save(self.folder / "model.tflite")

    def audit(self, model, status, *modes, **members):
        supported = {"supported": ["conv", "conv_transpose", "rescale", "add", "mul"]}
        self.write("target.json", {"modes": list(modes), "tensor": "s32", "operators": supported} | members)
        return self.report("audit", model, "--target", "target.json", status=status)["findings"][0]

    def test_every_report_names_the_ends_and_the_tail(self):
        self.write("m.tflite", case("float-ends-int8").read_bytes())
        self.write("n.tflite", EXAMPLE.read_bytes())
        self.expect(0, "wai-certify check m.tflite n.tflite --update")
        for format in ["text", "json", "markdown", "html", "github", "sarif", "junit"]:
            for model, words in [("m.tflite", ["QUANTIZE, DEQUANTIZE"]), ("n.tflite", ["SOFTMAX"])]:
                self.expect(0, f"wai-certify audit {model} --target acc32 --format {format}", *words)
                self.expect(0, f"wai-certify check {model} --format {format}", *words)
        self.expect(0, "wai-certify explain n.tflite", "SOFTMAX", "DEPTHWISE_CONV_2D", "[1, 4, 4, 4]")

    def test_a_cut_is_undetermined_until_it_is_left_out(self):
        whole = self.expect(3, f"wai-certify {CUSTOM}", "operator 1 (CUSTOM", "--leave-out CUSTOM")
        self.assertEqual(self.expect(0, f"wai-certify {CUSTOM} --leave-out CUSTOM --leave-out ADD", "ADD changes nothing").out, whole.out)
        self.expect(0, f"wai-certify explain {CUSTOM}", "operator 1 (CUSTOM")
        self.write("m.cert.json", whole.out)
        for command in [["audit", CUSTOM, "--target", "cmsis-nn"], ["check", "m.cert.json", "--set", CUSTOM]]:
            for flags, outcome in [([], "undetermined"), (["--leave-out", "ADD"], "undetermined"), (["--leave-out", "CUSTOM"], "holds")]:
                report = self.report(*command, *flags, status=0 if outcome == "holds" else 3)
                (cut,) = [one for one in report["findings"] if one["rule"] == "not-imported"]
                self.assertEqual((cut["outcome"], cut["origin"]["operator"], cut["origin"]["type"]), (outcome, 1, "CUSTOM"))
                self.assertEqual("CUSTOM left out" in report["headline"], outcome == "holds")

    def test_a_partial_certificate_never_holds_alone(self):
        self.expect(3, f"wai-certify {CUSTOM} -o partial.cert.json")
        self.expect(0, f"wai-certify {EXAMPLE} -o whole.cert.json")
        for command in ["check {} --no-model", "audit {} --no-model --target acc32"]:
            self.expect(3, "wai-certify " + command.format("partial.cert.json"), "its graph is partial")
            self.expect(0, "wai-certify " + command.format("whole.cert.json"))
        self.expect(3, "wai-certify audit partial.cert.json --no-model --target acc32", "is partial, so it cannot say")
        self.expect(3, f"wai-certify {case('logistic-int8')} -q | wai-certify audit - --no-model --target ethos-u55", "which operator")
        for old, new in [('"name":"main"', '"name":"other"'), ('"capability":""', '"capability":"x"')]:
            self.write("forged.cert.json", self.read("whole.cert.json").decode().replace(old, new))
            self.expect(1, "wai-certify check forged.cert.json --no-model")

    def beside_a_cut(self):
        """Two sums that overflow, of which only the second reads the model's own input."""
        model = Model()
        x = model.input([1, 1, 1, 1])
        behind = self.conv(model, model.operator("ABS", [x], model.like(x)), 2**31 - 1)
        model.outputs = [behind, self.conv(model, x, 2**31 - 1)]
        return self.save(model)

    def test_only_the_models_own_inputs_refute(self):
        model = self.beside_a_cut()
        findings = self.report("audit", model, "--target", "tflite-reference", "--witness-dir", "w", status=1)["findings"]
        self.assertEqual({(one["origin"]["operator"], one["outcome"]) for one in findings}, {(0, "undetermined"), (1, "undetermined"), (2, "fails")})
        replay = findings[0]["message"].split("To replay it: ")[1].split(" ;")[0]
        line = json.loads(self.expect(0, replay).out)
        self.assertEqual([one["name"] for one in line["outputs"]], ["t6"])
        self.assertEqual([node["origin"]["operator"] for node in line["nodes"]], [2])
        self.refuses(f"wai-certify run {model} --input {findings[0]['witness']}", "ABS", "--leave-out ABS")
        # A constant still refutes what lies behind the cut.
        finding = self.audit(model, 1, mode(bias="s16"))
        self.assertEqual(finding["rule"], "bias")

    def test_run_takes_only_the_models_own_shapes_and_types(self):
        shape = json.loads((OWN / "goldens.jsonl").read_text().splitlines()[0])["inputs"][0]["shape"]
        too_great = zeros(shape) | {"data": [128] * math.prod(shape)}
        for inputs, code in [([], "model_mismatch"), ([zeros(shape)] * 2, "model_mismatch"), ([zeros(shape[1:])], "model_mismatch"),
                             ([zeros([1, 4, 4, shape[3]])], "model_mismatch"), ([too_great], "field_range")]:
            self.write("in.json", {"inputs": inputs})
            self.assertEqual(json.loads(self.expect(1, f"wai-certify run {EXAMPLE} --input in.json").out), {"refuse": code})

    def test_npy_files_have_the_models_shapes(self):
        model = case("conv-same-int8")
        witness = self.report("audit", model, "--target", "tosa-int8", "--witness-dir", "w", status=1)["findings"][0]["witness"]
        (line,) = self.run_model(model, [self.load(witness)["inputs"]])
        self.expect(0, f"wai-certify run {model} --input {witness.replace('.json', '.input-0.npy')} -o out.npy")
        self.assertEqual(read_npy(self.folder / "out.npy"), ("<i8", [1, 5, 6, 4], numbers(line["outputs"][0])["data"]))

    def test_an_input_range_at_a_float_end_says_what_floats_it_stands_for(self):
        model = Model()
        x = model.operator("QUANTIZE", [model.input([1, 1, 1, 2], "float32", None)], model.tensor([1, 1, 1, 2], "int8", 0.25, 3))
        self.conv(model, x, 0)
        path = self.save(model)
        self.expect(0, f"wai-certify audit {path} --target acc32 --input-range -1:5", "stand for the floats -1 to 0.5")
        self.expect(0, f"wai-certify audit {path} --target acc32 --target acc64 --input-range -1:5", "holds with integer-range")

    def test_a_witness_is_float_at_a_float_end(self):
        model = Model()
        x = model.operator("QUANTIZE", [model.input([1, 1, 1, 2], "float32", None)], model.tensor([1, 1, 1, 2], "int8", 0.25, 3))
        self.conv(model, x, 2**31 - 2 * 127 * 124)
        witness = self.report("audit", self.save(model), "--target", "acc32", "--witness-dir", "w", status=1)["findings"][0]["witness"]
        self.assertEqual(numbers(self.load(witness)["inputs"][0]), {"shape": [1, 1, 1, 2], "data": [127, 127]})
        self.assertEqual(read_npy((self.folder / witness).with_suffix(".input-0.npy")), ("<f4", [1, 1, 1, 2], [31.0, 31.0]))

    def test_no_smaller_size_and_no_further_element_refutes(self):
        # Only an element that lacks its second tap could overflow, and the model has none.
        model = Model()
        x = model.input([1, 1, 2, 1], zero=-128)
        ones = model.conv(x, model.tensor([1, 1, 1, 1], data=[0]), [100], 1.0, 0)
        model.conv(ones, model.tensor([1, 1, 2, 1], data=[127, -127]), [0], 2.0**-23, 0, padding=1)
        self.report("audit", self.save(model), "--target", "tflite-reference")

    def test_the_zero_point_must_fit_beside_the_result(self):
        for zero, status in [(0, 0), (127, 1)]:
            model = Model()
            # The multiplier is 1 - 2^-28, which takes 8 off the greatest sum.
            x = model.input([1, 1, 1, 1], scale=1 + 2**-14)
            model.conv(x, model.tensor([1, 1, 1, 1], scale=1 - 2**-14, data=[0]), [2**31 - 1], 1.0, zero)
            finding = self.report("audit", self.save(model), "--target", "tflite-reference", status=status)["findings"][0]
            self.assertEqual(finding.get("key"), "rq.y" if status else None)

    def test_a_changed_copy_of_the_interpreters_target_is_an_ordinary_target(self):
        model = case("overflow-in-the-left-shift-int8")
        self.expect(0, "wai-certify targets tflite-reference > copy.json")
        self.expect(1, f"wai-certify audit {model} --target copy.json")
        self.change("copy.json", source="ours")
        self.expect(0, f"wai-certify audit {model} --target copy.json", "rewrite")

    def test_limits_read_the_files_own_kernel(self):
        model = Model()
        self.conv(model, model.input([1, 6, 6, 2]), taps=(3, 2), strides=(2, 1), dilations=(1, 2))
        file = self.save(model)
        for member, most in [("kernel", 3), ("kernel_area", 9), ("terms", 12), ("stride", 2), ("channels", 2)]:
            self.audit(file, 0, mode(), limits={member: most})
            self.assertEqual(self.audit(file, 1, mode(), limits={member: most - 1})["key"], member)
        self.audit(case("flatten-then-dense-int8"), 1, mode(kinds=["matrix"], limits={"terms": 1}), mode(kinds=["dense"]))
        self.audit(case("dense-flattens-int8"), 0, mode(kinds=["matrix"], limits={"kernel": 1}))

    def test_the_operator_decides_the_kind(self):
        model = Model()
        self.conv(model, model.input([1, 1, 1, 3]))
        pointwise = model.save(self.folder / "pointwise.tflite")
        files = {"dense": pointwise, "matrix": case("dense-rows-int8")}
        for kind, outputs in [("depthwise", 1), ("grouped", 2)]:
            model = Model()
            model.conv(model.input([1, 2, 2, 1]), model.tensor([1, 1, 1, outputs], data=[1] * outputs), [0] * outputs, 3.0, 0, is_depthwise=True)
            files[kind] = model.save(self.folder / f"{kind}.tflite")
        for kind in files:
            for own, file in files.items():
                self.audit(file, 0 if own == kind else 3, mode(kinds=[kind]))
            self.audit(case("average-pool-int8"), 0, mode(kinds=[kind]))

    def test_the_files_types_pick_the_mode(self):
        wide = {"activation": "s16", "accumulator": "s48"}
        # Its int32 bias takes the narrow mode, and an int64 bias the wide one.
        narrow_fails = [mode(**wide, bias="s32", weight="s2"), mode(**wide, bias="s64")]
        wide_fails = [mode(**wide, bias="s32"), mode(**wide, bias="s64", weight="s2")]
        for name, is_narrow in [("dense-bias-32-int16", True), ("dense-int16", False), ("dense-per-channel-int16", False)]:
            self.audit(case(name), 1 if is_narrow else 0, *narrow_fails, by_type=True)
            self.audit(case(name), 0 if is_narrow else 1, *wide_fails, by_type=True)
        self.audit(case("dense-int8"), 1, mode(weight="s2"), mode(**wide), by_type=True)
        self.audit(case("dense-int8"), 0, mode(weight="s2"), mode(**wide))

    def test_stored_bounds_the_integer_with_its_zero_point(self):
        model = Model()
        self.conv(model, model.input([1, 1, 1, 1]), scale=10.0, zero=-100)
        self.audit(self.save(model), 0, mode(stored="s8"))
        self.assertEqual(self.audit(self.save(model), 1, mode(stored=[-128, 126]))["rule"], "stored")

    def test_a_multiplier_that_rounds_up_to_2_to_the_31_is_halved(self):
        model = Model()
        x = model.input([1, 1, 3, 1], scale=1 + 2**-20)
        model.conv(x, model.tensor([1] * 4, scale=1 - 2**-20, data=[1]), [0], 1.0, 0)
        self.audit(self.save(model), 0, mode())
        (line,) = self.run_model(self.save(model), [[{"shape": x.shape, "data": [-128, 1, 127]}]])
        self.assertEqual(numbers(line["outputs"][0])["data"], [-128, 1, 127])

    def test_an_accumulator_with_a_zero_point_holds_any_range_that_is_narrow_enough(self):
        model = Model()
        self.conv(model, model.input([1, 1, 1, 1], zero=-128))  # its sum is from 0 to 32,385
        self.audit(self.save(model), 0, mode(accumulator="z15"))
        self.audit(self.save(model), 1, mode(accumulator="s15"))
        self.audit(self.save(model), 1, mode(accumulator="z14"))

    def test_a_concatenation_can_be_transposed(self):
        model = Model()
        x = model.input([1, 2, 3, 1])
        y = self.conv(model, x)
        model.transpose(model.concatenate([y, model.reshape(model.transpose(y, [0, 2, 1, 3]), y.shape)], 1), [0, 2, 1, 3])
        data = [-128, -70, -3, 20, 90, 127]
        (line,) = self.run_model(self.save(model), [[{"shape": x.shape, "data": data}]])
        self.assertEqual([numbers(line["outputs"][0])["data"]], model.run([data]))

    def test_our_own_way_to_lower_refutes_nothing(self):
        floors = mode(requant=[{"multiplier": "u31", "shift": [0, 62], "rounding": ["floor"]}])
        self.assertIn("average", self.audit(case("average-pool-int8"), 3, floors)["message"])
        self.assertIn("256 results", self.report("audit", case("logistic-int8"), "--target", "ethos-u55", status=3)["findings"][0]["message"])
        self.audit(case("max-pool-int8"), 0, mode(weight="s1"), operators={"unsupported": ["add", "conv"]})
        self.expect(0, f"wai-certify audit {case('max-pool-int8')} --target cmsis-nn", "MAX_POOL_2D: such an operator only moves or picks")
        self.expect(3, f"wai-certify audit {case('max-pool-same-int8')} --target x86-avx2", "no node of the model is inside")
        self.assertIn("it scales an operand", self.report("audit", case("add-int8"), "--target", "tosa-int8", status=3)["findings"][0]["message"])

    def test_a_failure_leads_to_its_operator(self):
        model = Model()
        self.conv(model, self.conv(model, model.input([1, 1, 1, 1], zero=5)), 2**31 - 1, zero=7)
        file = self.save(model)
        summary = self.expect(1, f"wai-certify {file} --require acc32", "not met at operator 1 (CONV_2D, `t5`): conv.acc").err
        self.expect(0, summary.split("to see why: ")[1].splitlines()[0], "Why operator 1 (CONV_2D, `t5`)", "[1, 1, 1, 1]", "zero point, 7")
        self.expect(0, f"wai-certify explain {file} --node 0", "only serves the lowering")
        self.expect(0, f"wai-certify explain {file} --tight", "attained")

    def test_a_name_stays_text(self):
        model = Model()
        self.conv(model, model.input([1, 1, 1, 1]), 2**31 - 1).further["name"] = name = '<b>"\x1b[2J\n::error::|é' + "x" * 300
        file = self.save(model)
        self.assertEqual(self.report("audit", file, "--target", "acc32", status=1)["findings"][0]["origin"]["name"], name)
        for format in ["text", "markdown", "html", "github", "junit"]:
            rendered = " | cmark-gfm --unsafe" if format == "markdown" else ""
            printed = self.expect(1, f"wai-certify audit {file} --target acc32 --format {format}{rendered}").out
            for raw in ["\x1b", "\n::error::", *([] if format in ("text", "github") else ['<b>"'])]:
                self.assertNotIn(raw, printed)

    def test_a_large_rearrangement_is_cut_and_one_at_an_input_is_free(self):
        values = random.Random(1).choices(range(-128, 128), k=72 * 64)
        for computes_first in [False, True]:
            model = Model()
            x = model.input([1, 4, 18, 64])
            x = model.transpose(model.pad(model.pool("MAX_POOL_2D", x, [1, 1], [1, 1], 0) if computes_first else x, [[0, 0], [0, 0], [1, 0], [0, 1]]), [0, 2, 3, 1])
            self.conv(model, x, taps=(2, 1))
            if computes_first:
                self.expect(3, f"wai-certify {self.save(model)}", "(TRANSPOSE, ", "too many elements")
            else:
                (line,) = self.run_model(self.save(model), [[{"shape": [1, 4, 18, 64], "data": values}]])
                self.assertEqual(numbers(line["outputs"][0])["data"], model.run([values])[0])

    def test_a_rearrangement_of_an_input_gives_way_to_a_window(self):
        for direct_first in [False, True]:
            model = Model()
            x = model.input([1, 8, 16, 64])
            readers = [lambda: self.conv(model, x), lambda: self.conv(model, model.reshape(x, [1, 16, 16, 32]))]
            model.outputs = [read() for read in (readers if direct_first else readers[::-1])]
            self.expect(0, f"wai-certify {self.save(model)} --leave-out RESHAPE", "(RESHAPE, ")

    def test_an_input_is_laid_out_for_a_constant_and_for_a_concatenation(self):
        model = Model()
        means = model.tensor([3, 1, 1], data=[5, -7, 9])
        x = model.transpose(model.binary("SUB", model.input([1, 3, 48, 48]), means, 1.0, 0), [0, 2, 3, 1])
        self.conv(model, model.concatenate([model.reshape(model.input([1, 48 * 48 * 2]), [1, 48, 48, 2]), x], 3))
        self.assert_computes(model)

    def assert_computes(self, model):
        generator = random.Random(2)
        inputs = [generator.choices(range(0, 128), k=math.prod(x.shape)) for x in model.inputs]
        (line,) = self.run_model(self.save(model), [[{"shape": x.shape, "data": data} for x, data in zip(model.inputs, inputs)]])
        self.assertEqual([numbers(one)["data"] for one in line["outputs"]], model.run(inputs))

    def test_branches_are_flattened_for_one_dense_layer(self):
        model = Model()
        branches = [model.reshape(self.conv(model, model.input(shape), scale=128.0), [1, shape[1] * shape[2]]) for shape in ([1, 3, 2, 1], [1, 2, 4, 1])]
        model.dense(model.concatenate(branches, 1), model.tensor([2, 14], scale=0.01, data=list(range(-14, 14))), [0, 0], 128.0, 0)
        self.assert_computes(model)

    def test_constants_are_concatenated_and_given_as_outputs(self):
        model = Model()
        x = model.input([1, 1], "uint8", 2.0, 10)
        joined = model.concatenate([x, model.tensor([1, 2], "uint8", 1.0, 0, [8, 200])], 1)
        sizes = model.operator("SHAPE", [x], model.tensor([2], "int32", None))
        packed = model.operator("PACK", [sizes, model.integers([5, 6])], model.tensor([2, 2], "int32", None), "Pack", axis=1)
        model.outputs = [packed, joined]
        (line,) = self.run_model(self.save(model), [[{"shape": [1, 1], "data": [77]}]])
        self.assertEqual([numbers(one)["data"] for one in line["outputs"]], [[1, 5, 1, 6], [77, 14, 110]])

    def test_the_lowering_meets_acc32_where_the_kernels_values_fit(self):
        model = Model()
        model.operator("MUL", [model.input([1, 70000, 1], "int16"), model.input([1, 1, 1], "int16")], model.tensor([1, 70000, 1], "int16", 16.0))
        self.expect(0, f"wai-certify {self.save(model)} --require acc32")
        (line,) = self.run_model(self.save(model), [[{"shape": [1, 70000, 1], "data": [16] * 70000}, {"shape": [1, 1, 1], "data": [-9]}]])
        self.assertEqual(line["outputs"][0]["data"], ["-9"] * 70000)
        for side, status in [(128, 0), (255, 0), (257, 1)]:
            model = Model()
            model.pool("AVERAGE_POOL_2D", model.input([1, side, side, 1], "int16"), [side, side], [1, 1], 1)
            self.expect(status, f"wai-certify audit {self.save(model)} --target acc32")

    def test_a_size_that_a_cut_decides_is_no_fault_and_proves_no_mean(self):
        for reader in [lambda m, x: m.operator("FULLY_CONNECTED", [x, m.tensor([1, 4], data=[1] * 4)], m.like(x)),
                       lambda m, x: m.mean(x, [1], True, 1.0, 0)]:
            model = Model()
            x = self.conv(model, model.input([1, 1, 1, 1], signature=[-1, 1, 1, 1]))
            sizes = model.operator("SHAPE", [x], model.tensor([4], "int32", None))
            reader(model, model.operator("TILE", [x, sizes], model.tensor([1, 1], signature=[-1, -1])))
            self.expect(3, f"wai-certify {self.save(model)} --leave-out TILE", "only when the model runs", "fixed batch size")

    def test_an_open_picture_size_is_named(self):
        model = Model()
        self.conv(model, model.input([1, 1, 1, 2], signature=[1, -1, -1, 2]))
        self.expect(0, f"wai-certify audit {self.save(model)} --target acc32", "Only the shape [1, 1, 1, 2]")

    def test_findings_give_stored_integers_and_the_models_own_indices(self):
        model = Model()
        self.conv(model, model.input([1, 1, 1, 1]), scale=500.0, zero=-100)
        floors = mode(requant=[{"multiplier": "u31", "shift": [0, 62], "rounding": ["floor"]}])
        self.write("target.json", {"modes": [floors], "operators": "software"})
        finding = self.report("audit", self.save(model), "--target", "target.json", "--witness-dir", "w", status=1)["findings"][0]
        self.assertEqual(model.run([numbers(self.load(finding["witness"])["inputs"][0])["data"]]), [[int(finding["expected"])]])

        model = Model()
        self.conv(model, model.input([1, 2, 1, 1], zero=-128), taps=(2, 1), padding=1)
        self.expect(1, f"wai-certify audit {self.save(model)} --target x86-avx2", "output element [0, 0, 0, 0]", "255 at [0, 1, 0, 0]")

    def test_a_pools_limits_read_the_files_own_filter(self):
        for shape, taps, padding, status in [([1, 100, 1, 2], [65, 1], 1, 1), ([1, 1, 100, 2], [1, 65], 1, 0), ([1, 32, 1, 2], [64, 1], 0, 0)]:
            model = Model()
            x = model.pool("MAX_POOL_2D", model.input([1, shape[2], shape[1], 2]), [1, 1], [1, 1], 1)
            model.pool("AVERAGE_POOL_2D", model.reshape(x, shape), taps, [1, 1], padding)
            self.expect(status, f"wai-certify audit {self.save(model)} --target ethos-u55")

    def test_an_inner_step_may_cancel_what_the_last_rounds_otherwise(self):
        model = Model()
        model.binary("ADD", model.input([1, 4], scale=0.3), model.input([1, 4], scale=0.7), 1.0, 0)
        floors = mode(requant=[{"multiplier": "u31", "shift": [0, 62], "rounding": ["floor"]}])
        self.assertEqual(self.audit(self.save(model), 3, floors)["rule"], "rounding")
        model.tensors[0].scale = model.tensors[1].scale
        self.assertEqual(self.audit(self.save(model), 1, floors)["rule"], "rounding")

    def test_further_subgraphs_are_named(self):
        model = Model()
        self.conv(model, model.input([1, 1, 1, 1]))
        model.subgraphs = 3
        self.expect(0, f"wai-certify {self.save(model)}", "3 subgraphs")

    def test_a_foreign_model_is_no_member_of_a_set(self):
        self.write("m.tflite", CUSTOM.read_bytes())
        self.write("set.json", {"capability": "", "lowering": "tflite/1", "members": {"model.tflite": "m.tflite"}})
        self.refuses("wai-certify set.json", "name the model's own file")
        self.refuses("wai-certify m.tflite --capability x", "no capability")


if __name__ == "__main__":
    unittest.main()
