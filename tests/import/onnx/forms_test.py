"""Which forms of an operator are imported, cut or refused, and what each constant is worth."""

import math
import struct
import unittest

from foreign_case import numbers
from model import Model, Value, field, indices, moved, reshaped, tensor
from onnx_case import OnnxCase

PICTURE = [1, 2, 4, 4]


def around(middle, shape=PICTURE, type="int8"):
    """A model with a sum of its own, beside an operator between a DequantizeLinear and a QuantizeLinear."""
    m = Model()
    x = m.node("DequantizeLinear", m.input(type, shape), *m.scaling(type))
    m.output(m.node("MatMul", x, m.weights([1] * shape[-1], [shape[-1], 1])))
    return m.output(m.through(middle(m, x)))


def conv(m, x, *bias, **attributes):
    return m.node("Conv", x, m.weights([1, 2, 3, 4], [2, 2, 1, 1]), *bias, **attributes)


def matrix(m):
    return m.weights([1] * 8, [4, 2])


def reals(m, *values):
    return m.constant("float32", list(values))


def by_axis(m, shape, axis):
    return m.node("DequantizeLinear", m.constant("int8", [1] * math.prod(shape), shape), reals(m, *range(1, shape[axis] + 1)), axis=axis)


CUTS = [
    ("Conv", "varies inside an output channel", lambda m, x: m.node("Conv", x, by_axis(m, [2, 2, 1, 1], 1))),
    ("Conv", "not a dequantised constant", lambda m, x: m.node("Conv", x, m.constant("float32", [1, 1], [1, 2, 1, 1]))),
    ("Conv", "bias is computed", lambda m, x: conv(m, x, x)),
    ("Conv", "passes 60 bits", lambda m, x: conv(m, x, reals(m, 1e30, 0))),
    ("Conv", "not a number", lambda m, x: conv(m, x, reals(m, math.nan))),
    ("Conv", "not a number", lambda m, x: conv(m, x, m.constant("float16", [math.nan]))),
    ("Conv", "batch", lambda m, x: conv(m, m.node("Reshape", x, [2, 2, 2, 4]))),
    ("Conv", "more than two spatial axes", lambda m, x: m.node("Conv", m.node("Unsqueeze", x, [4]), m.weights([1, 1], [1, 2, 1, 1, 1]))),
    ("Conv", "domain `acme`", lambda m, x: conv(m, x, domain="acme")),
    ("Conv", "domain `com.microsoft`", lambda m, x: conv(m, x, domain="com.microsoft")),
    ("ConvTranspose", "`group`", lambda m, x: m.node("ConvTranspose", x, m.weights([1, 1], [2, 1, 1, 1]), group=2)),
    ("ConvTranspose", "`dilations`", lambda m, x: m.node("ConvTranspose", x, m.weights([1, 1], [2, 1, 1, 1]), dilations=[1, 2])),
    ("ConvTranspose", "`auto_pad`", lambda m, x: m.node("ConvTranspose", x, m.weights([1, 1], [2, 1, 1, 1]), auto_pad="VALID")),
    ("MatMul", "two activations", lambda m, x: m.node("MatMul", x, x)),
    ("MatMul", "two axes", lambda m, x: m.node("MatMul", x, m.weights([1] * 4, [1, 4, 1]))),
    ("Gemm", "`alpha`", lambda m, x: m.node("Gemm", m.node("Reshape", x, [8, 4]), matrix(m), alpha=2.0)),
    ("Gemm", "`beta`", lambda m, x: m.node("Gemm", m.node("Reshape", x, [8, 4]), matrix(m), reals(m, 1), beta=0.0)),
    ("Gemm", "`transA`", lambda m, x: m.node("Gemm", m.node("Reshape", x, [4, 8]), matrix(m), transA=1)),
    ("Gemm", "neither one element", lambda m, x: m.node("Gemm", m.node("Slice", m.node("Reshape", x, [8, 4]), [0], [2]), matrix(m), m.constant("float32", [1, 2], [2, 1]))),
    ("Add", "not quantised", lambda m, x: m.node("Add", conv(m, x), reals(m, 1, 2, 3, 4))),
    ("Add", "not quantised", lambda m, x: m.node("Add", m.node("Add", conv(m, x), reals(m, 1)), reals(m, 1))),
    ("Add", "not been quantised", lambda m, x: m.node("Add", conv(m, x), x)),
    ("Mul", "several scales", lambda m, x: m.node("Mul", x, by_axis(m, [4], 0))),
    ("Sub", "used in floating point", lambda m, x: m.output(y := m.node("Sub", x, x)) and y),
    ("Clip", "not a number", lambda m, x: m.node("Clip", x, min=math.nan)),
    ("Clip", "must be a constant", lambda m, x: m.node("Clip", x, x)),
    ("LeakyRelu", "not finite", lambda m, x: m.node("LeakyRelu", x, alpha=math.inf)),
    ("Tanh", "16-bit", lambda m, x: m.node("Tanh", m.through(x, "int16"))),
    ("AveragePool", "`ceil_mode`", lambda m, x: m.node("AveragePool", x, kernel_shape=[2, 2], ceil_mode=1)),
    ("AveragePool", "as wide as its kernel", lambda m, x: m.node("AveragePool", x, kernel_shape=[2, 2], pads=[2, 0, 0, 0])),
    ("MaxPool", "further output", lambda m, x: m.node("MaxPool", x, kernel_shape=[2, 2], outputs=2)[0]),
    ("ReduceMean", "spatial", lambda m, x: m.node("ReduceMean", x, axes=[1, 2])),
    ("Pad", "another value than 0", lambda m, x: m.node("Pad", x, [0] * 8, reals(m, 1))),
    ("Pad", "negative", lambda m, x: m.node("Pad", x, pads=[0] * 7 + [-1])),
    ("Pad", "mode", lambda m, x: m.node("Pad", x, [0] * 8, mode="reflect")),
    ("Slice", "negative step", lambda m, x: m.node("Slice", x, [3], [0], [3], [-1])),
    ("Slice", "empty", lambda m, x: m.node("Slice", x, starts=[1], ends=[1])),
    ("Resize", "interpolates", lambda m, x: m.node("Resize", x, "", reals(m, 1, 1, 2, 2), mode="linear")),
    ("Resize", "whole number", lambda m, x: m.node("Resize", x, "", "", [1, 2, 6, 8])),
    ("Resize", "nearest_mode", lambda m, x: m.node("Resize", x, "", reals(m, 1, 1, 2, 2), nearest_mode="floor")),
    ("Resize", "input 2", lambda m, x: m.node("Resize", x, reals(m, 1, 1, 2, 2))),
    ("Reshape", "not been quantised", lambda m, x: m.node("Reshape", conv(m, x), [-1])),
    ("Cast", "no constant", lambda m, x: m.node("Cast", x, to=1)),
    ("Cast", "does not hold", lambda m, x: m.node("Cast", [300], to=2)),
    ("Identity", "do not read", lambda m, x: m.node("Identity", m.constant("bool", True))),
    ("Constant", "is text", lambda m, x: m.node("Constant", value_string="a")),
    ("DequantizeLinear", "positive and finite", lambda m, x: m.weights([1], [1], scale=0.0)),
    ("DequantizeLinear", "`block_size`", lambda m, x: m.weights([1], [1], block_size=1)),
    ("QuantizeLinear", "exactly one scale", lambda m, x: m.node("Erf", m.node("QuantizeLinear", x, reals(m, 1, 2)))),
    ("QuantizeLinear", "int32", lambda m, x: m.node("Erf", m.node("QuantizeLinear", x, *m.scaling("int32")))),
    ("QLinearAveragePool", "`channels_last`", lambda m, x: m.node("Erf", m.node("QLinearAveragePool", "t1", *m.scaling(), *m.scaling(), channels_last=1))),
]

REFUSALS = [
    ("does not suit", lambda m, x: m.node("Conv", x, m.weights([1] * 3, [1, 3, 1, 1]))),
    ("does not suit", lambda m, x: m.node("MatMul", x, m.weights([1] * 3, [3, 1]))),
    ("its group, 3", lambda m, x: conv(m, x, group=3)),
    ("kernel_shape", lambda m, x: conv(m, x, kernel_shape=[3, 3])),
    ("`pads` holds -1", lambda m, x: conv(m, x, pads=[0, 0, 0, -1])),
    ("`dilations` has 1 numbers", lambda m, x: conv(m, x, dilations=[1])),
    ("auto_pad", lambda m, x: conv(m, x, auto_pad="SAME")),
    ("its bias has the shape [3]", lambda m, x: conv(m, x, reals(m, 1, 2, 3))),
    ("input 1 is left out", lambda m, x: m.node("Conv", x)),
    ("reaches over 5", lambda m, x: m.node("MaxPool", x, kernel_shape=[5, 1])),
    ("leave nothing", lambda m, x: m.node("ConvTranspose", x, m.weights([1, 1], [2, 1, 1, 1]), pads=[2, 2, 2, 2])),
    ("do not broadcast", lambda m, x: m.node("Add", x, m.weights([1] * 3, [3]))),
    ("not as many elements", lambda m, x: m.node("Reshape", x, [5, -1])),
    ("each of the 4 axes once", lambda m, x: m.node("Transpose", x, perm=[0, 1, 2, 2])),
    ("position 2 of an axis of 2", lambda m, x: m.node("Gather", x, [2], axis=1)),
    ("the axis 4", lambda m, x: m.node("Concat", x, x, axis=4)),
    ("not 1 long", lambda m, x: m.node("Squeeze", x, axes=[1])),
    ("steps is 0", lambda m, x: m.node("Slice", x, [0], [1], [0], [0])),
    ("do not part", lambda m, x: m.node("Split", x, [1, 2], axis=1, outputs=2)[0]),
    ("do not fill blocks", lambda m, x: m.node("DepthToSpace", x, blocksize=2)),
    ("17 axes", lambda m, x: m.node("Reshape", x, [1] * 16 + [-1])),
    ("tensor's type", lambda m, x: m.node("DequantizeLinear", "t1", *m.scaling("uint8"))),
    ("takes at most 1", lambda m, x: m.node("Relu", x, x)),
    ("the axis 7", lambda m, x: m.node("Softmax", x, axis=7)),
    ("its bias has the shape [3]", lambda m, x: m.node("Gemm", m.node("Reshape", x, [8, 4]), matrix(m), reals(m, 1, 2, 3))),
    ("too_large", lambda m, x: m.node("Pad", x, [0] * 7 + [2**62])),
    ("too_large", lambda m, x: m.node("Resize", x, "", reals(m, 1, 1, 2**20, 2**20))),
    ("limit of 256 MiB", lambda m, x: m.node("Conv", x, m.weights([1] * 8, [1, 2, 2, 2]), dilations=[2**20] * 2, pads=[2**20] * 4)),
]


class Forms(OnnxCase):
    def test_each_form_that_is_not_imported_is_a_cut_with_its_reason(self):
        for type, reason, middle in CUTS:
            with self.subTest(type, reason=reason):
                model = self.write("m.onnx", around(middle).bytes())
                findings = self.report("audit", model, "--target", "acc32", status=3)["findings"]
                self.assertEqual(findings[0]["origin"]["type"], type)
                self.assertIn(reason, findings[0]["message"])

    def test_each_form_that_onnx_forbids_is_refused_with_its_operator(self):
        for reason, middle in REFUSALS:
            with self.subTest(reason):
                self.write("m.onnx", around(middle).bytes())
                self.assertEqual(self.refuses("wai-certify m.onnx", "m.onnx", "operator ", reason).out, "")

    def weights_made_by(self, make):
        """What an identity matrix makes of them: the integers of a [2, 2] tensor."""
        m = Model()
        x = m.node("DequantizeLinear", m.input("int8", [2, 2]), *m.scaling())
        m.output(m.node("MatMul", x, make(m)))
        (line,) = self.run_model(self.write("m.onnx", m.bytes()), [[{"shape": [2, 2], "data": [1, 0, 0, 1]}]])
        return numbers(line["outputs"][0])["data"]

    def test_constants_are_computed(self):
        def quantised(m, type, values, scale):
            both = m.constant(type, scale), m.constant("int16", 0)
            return m.node("DequantizeLinear", m.node("QuantizeLinear", m.constant(type, values, [2, 2]), *both), *both)

        def dequantised(m, name):
            return m.node("DequantizeLinear", m.node("Cast", m.node("Reshape", name, [2, 2]), to=5), m.node("Constant", value_float=0.5))

        def listed(m, type, code, tag, elements):
            m.initializers.append(field(1, [2, 2]) + field(2, code) + field(8, type) + field(tag, elements))
            return dequantised(m, type)

        # 0.35 / 0.1 is 3.5 in float32, and below that in float64. A float16 has no 2731.
        for expected, make in [
            ([2, 4, -2, 32767], lambda m: quantised(m, "float32", [0.25, 0.35, -0.25, 1e9], 0.1)),
            ([2, 3, 0, -32768], lambda m: quantised(m, "float64", [0.25, 0.35, 1e-300, -1e300], 0.1)),
            ([2730, 0, -32768, 32767], lambda m: quantised(m, "float16", [2048, 6e-8, -math.inf, 65504], 0.75)),
            ([32767, -32768, 16376, 1], lambda m: quantised(m, "float16", [math.inf, -math.inf, 65504, 4], 4)),
            ([1, -2, 3, 0], lambda m: dequantised(m, m.node("Constant", value_floats=[1.9, -2.9, 3.0, 0.5]))),
            ([2, 2, 7, 1], lambda m: dequantised(m, m.node("Concat", m.node("Shape", "t1"), m.node("Unsqueeze", m.node("Constant", value_int=7), axes=[0]), [1], axis=0))),
            ([1, 5, 2, 6], lambda m: dequantised(m, m.node("Concat", m.constant("int64", [1, 2], [2, 1]), m.constant("int64", [5, 6], [2, 1]), axis=1))),
            ([4, 4, 9, 9], lambda m: dequantised(m, m.node("Resize", m.node("Cast", m.constant("int64", [4, 9], [1, 1, 2, 1]), to=11), "", "", [1, 1, 2, 2]))),
            ([3, 1, 1, 2], lambda m: dequantised(m, m.node("Gather", m.node("Constant", value_ints=[1, 2, 3]), [-1, 0, 0, 1]))),
            ([1, 15, 8, 0], lambda m: listed(m, "uint4", 21, 5, [0xF1, 0x08])),
            ([1, -1, -8, 0], lambda m: listed(m, "int4", 22, 5, [0xF1, 0x08])),
            ([1, -2, 0, 5], lambda m: listed(m, "float16", 10, 5, [0x3C00, 0xC000, 0, 0x4500])),
            ([1, -2, 0, 5], lambda m: listed(m, "float32", 1, 4, [1.0, -2.0, 0.0, 5.0])),
            ([1, -2, 0, 5], lambda m: listed(m, "float64", 11, 10, struct.pack("<4d", 1, -2, 0, 5))),
        ]:
            with self.subTest(expected):
                self.assertEqual(self.weights_made_by(make), expected)

    def test_what_run_gives_for_each_kind_of_output(self):
        m = Model()
        x = m.node("DequantizeLinear", m.input("int8", [1, 2, 1]), *m.scaling(zero=1))
        soft = m.node("Softmax", x)
        for output in [m.node("Squeeze", x), m.node("Squeeze", x, [-1]), m.node("Shape", x, start=-2), m.node("Reshape", soft, [0, -1]),
                       m.node("Reshape", soft, m.node("NonZero", x))]:
            m.output(output)
        (line,) = self.run_model(self.write("m.onnx", m.bytes()), [[{"shape": [1, 2, 1], "data": [5, -7]}]], "--leave-out", "NonZero")
        self.assertEqual([tuple(numbers(one).values()) for one in line["outputs"]], [([2], [5, -7]), ([1, 2], [5, -7]), ([2], [2, 1]), ([1, 2], [5, -7])])

    def test_beta_does_not_matter_without_a_bias(self):
        self.write("m.onnx", around(lambda m, x: m.node("Gemm", m.node("Reshape", x, [8, 4]), matrix(m), beta=0.0)).bytes())
        self.expect(0, "wai-certify audit m.onnx --target acc32")

    def test_each_order_of_space_to_depth(self):
        for mode, expected in [("DCR", [0, 4, 1, 5, 2, 6, 3, 7]), ("CRD", list(range(8)))]:
            model = self.write("m.onnx", around(lambda m, x: m.node("SpaceToDepth", x, blocksize=2, mode=mode), [1, 2, 2, 2]).bytes())
            (line,) = self.run_model(model, [[{"shape": [1, 2, 2, 2], "data": list(range(8))}]])
            self.assertEqual(numbers(line["outputs"][1]), {"shape": [1, 8, 1, 1], "data": expected})

    def test_repeating_a_16_bit_value_stays_within_32_bits(self):
        m = Model()
        x = m.node("DequantizeLinear", m.input("uint16", [1, 1, 1, 1]), *m.scaling("uint16"))
        wide = m.through(m.node("Resize", x, "", reals(m, 1, 1, 1, 2**16)), "uint16")
        self.write("m.onnx", m.output(m.node("Conv", wide, m.weights([1], [1, 1, 1, 1]))).bytes())
        self.expect(0, "wai-certify m.onnx --require acc32")

    def test_names_and_outputs_count_towards_the_limit_on_memory(self):
        names = around(lambda m, x: x).bytes() + field(7, field(1, field(2, "") * 600_000 + field(4, "Split")))
        m = Model()
        x = m.node("DequantizeLinear", m.input("int8", [1, 2, 2, 2]), *m.scaling())
        pictures = [m.node("Flatten", m.through(conv(m, x, strides=[step, step]))) for step in (1, 2)]
        in_parts = m.node("QuantizeLinear", m.node("Concat", *pictures * 500, axis=1), *m.scaling())
        for _ in range(4000):
            m.output(in_parts, "int8")
        for content in (names, m.bytes()):
            self.write("m.onnx", content)
            self.refuses("wai-certify m.onnx", "would pass this program's limit of")

    def test_a_model_of_nothing_but_cuts_is_refused_with_the_first(self):
        m = Model()
        y = m.node("QuantizeLinear", m.input("float32", [1, 2]), reals(m, 1, 2))
        self.write("m.onnx", m.output(m.node("QLinearWhere", y)).bytes())
        self.refuses("wai-certify m.onnx", "QLinearWhere, QuantizeLinear", "The first cut is operator 0", "exactly one scale")

    def test_a_float_input_is_an_end_only_if_it_is_quantised_in_one_way(self):
        for second, status in [(0.5, 0), (0.25, 2)]:
            m = Model()
            x = m.input("float32", ["batch", 4])
            for scale in [0.5, second]:
                both = m.node("Identity", m.node("Constant", value=tensor("", "float32", [], [scale]))), m.constant("int8", 0)
                m.output(m.node("MatMul", m.node("DequantizeLinear", m.node("QuantizeLinear", x, *both), *both), matrix(m)))
            self.write("m.onnx", m.bytes())
            self.write("in.json", {"inputs": [{"shape": [1, 4], "data": [1, 2, 3, 4]}]})
            self.expect(0, "wai-certify audit m.onnx --target acc32")
            self.expect(status, "wai-certify run m.onnx --input in.json", '["10","10"]' if status == 0 else "cannot be run")

    def test_without_a_shape_only_sums_are_imported_and_no_verdict_rests_on_their_size(self):
        def after_cut(m, x, shape):
            y = m.node("Erf", x)
            if shape:
                m.declare(y, shape)
            y = m.through(m.node("Relu", conv(m, m.through(y), strides=[4, 4])))
            y = m.through(m.node("ConvTranspose", y, m.weights([1] * 18, [2, 1, 3, 3]), pads=[2] * 4 if shape is None else [0] * 4))
            return m.node("GlobalAveragePool", y)

        self.write("npu.json", {"name": "npu", "modes": [{"activation": "z8", "weight": "s8", "accumulator": "s32"}], "limits": {"stride": 3}})
        for shape, cuts, status in [(PICTURE, ["Erf"], 0), (None, ["Erf", "GlobalAveragePool"], 1), ([-1, 2, 4, 4], ["Erf", "GlobalAveragePool"], 1)]:
            with self.subTest(shape):
                model = self.write("m.onnx", around(lambda m, x: after_cut(m, x, shape), [-1, 2, 4, 4]).bytes())
                self.assertEqual(self.cuts_of(model), cuts)
                self.expect(status, "wai-certify audit m.onnx --target npu.json --leave-out Erf --leave-out GlobalAveragePool")

    def test_large_pictures_are_rearranged_between_sums(self):
        def chain(m, x):
            x = m.through(m.node("Conv", x, m.weights([1] * 64, [8, 8, 1, 1])))
            x = m.node("Reshape", m.node("Transpose", m.node("Reshape", x, [1, 2, 4, 96, 96]), perm=[0, 2, 1, 3, 4]), [1, 8, 96, 96])
            x = m.node("DepthToSpace", m.node("Concat", x, m.node("Gather", x, [7, 0, 3, 3], axis=1), axis=1), blocksize=2)
            x = m.node("SpaceToDepth", m.through(m.node("Add", x, m.weights([k % 100 for k in range(192)], [192, 1]))), blocksize=3)
            return m.node("Conv", x, m.weights([1] * 27, [1, 27, 1, 1]))

        m = Model()
        self.write("m.onnx", m.output(chain(m, m.through(m.input("float32", [1, 8, 96, 96])))).bytes())
        self.expect(0, "wai-certify m.onnx")

    def test_large_tensors_change_their_axes_between_sums(self):
        def mixed(m, x):
            """Reads each element through a sum, in which each row of weights has a single 1."""
            size = x.shape[-1]
            name = m.node("MatMul", x, m.weights([int(i == (j + 1) % size) for i, j in indices([size, size])], [size, size], scale=1.0))
            return moved(x, m.through(name), x.shape, lambda i: i[:-1] + [(i[-1] + 1) % size])

        def swapped(m, x, *order):
            return moved(x, m.node("Transpose", x, perm=list(order)), [x.shape[k] for k in order], lambda i: [i[order.index(k)] for k in range(len(i))])

        def shaped(m, x, *shape):
            return reshaped(x, m.node("Reshape", x, list(shape)), shape)

        def joined(m, axis, first, second):
            size = first.shape[axis]
            shape = first.shape[:axis] + [size + second.shape[axis]] + first.shape[axis + 1:]
            return Value(m.node("Concat", first, second, axis=axis), shape, first.at | {(*i[:axis], i[axis] + size, *i[axis + 1:]): v for i, v in second.at.items()})

        for name, chain in {
            "tokens": lambda m, x: swapped(m, mixed(m, swapped(m, shaped(m, x, 1, 280, 48), 0, 2, 1)), 0, 2, 1),
            "picture": lambda m, x: swapped(m, x, 0, 3, 1, 2),
            "one row": lambda m, x: shaped(m, swapped(m, shaped(m, x, 2, 6720), 1, 0), 1, 3360, 4),
            "heads": lambda m, x: joined(m, 1, shaped(m, swapped(m, shaped(m, x, 14, 20, 4, 12), 2, 0, 1, 3), 1, 1120, 12), shaped(m, x, 1, 1120, 12)),
            "anchors": lambda m, x: swapped(m, joined(m, 2, shaped(m, swapped(m, x, 0, 3, 1, 2), 1, 48, 280), shaped(m, x, 1, 48, 280)), 0, 2, 1),
        }.items():
            with self.subTest(name):
                m, shape = Model(), [1, 14, 20, 48]
                x = Value(m.through(m.input("float32", shape)), shape, {i: k * 7919 % 251 - 125 for k, i in enumerate(indices(shape))})
                y = mixed(m, chain(m, mixed(m, x)))
                (line,) = self.run_model(self.write("m.onnx", m.output(y).bytes()), [[x.stored()]])
                self.assertTrue(numbers(line["outputs"][0]) == y.stored())


if __name__ == "__main__":
    unittest.main()
