"""A form of an operator that the specification leaves out is a cut, and the report says why."""

import unittest

from model import Model
from foreign_case import ForeignCase


class Cuts(ForeignCase):
    def is_cut(self, build, reason, type="int8"):
        model = Model()
        x = model.input([1, 2, 2, 1], type)
        build(model, model.operator("RELU", [x], model.like(x)))
        findings = self.report("audit", model.save(self.folder / "m.tflite"), "--target", "acc64", status=3)["findings"]
        (cut,) = [one for one in findings if one["rule"] == "not-imported"]
        self.assertEqual(cut["origin"]["operator"], 1)
        self.assertIn(reason, cut["message"])

    def test_by_its_tensors(self):
        self.is_cut(lambda m, x: m.operator("RELU", [x], m.tensor(x.shape, scale=[1.0, 2.0])), "exactly one scale")
        self.is_cut(lambda m, x: m.operator("RELU", [x], m.tensor(x.shape, is_variable=True)), "variable")
        self.is_cut(lambda m, x: m.operator("RELU", [x], m.tensor(x.shape, "int16", zero=1)), "has a zero point", "int16")
        self.is_cut(lambda m, x: m.operator("QUANTIZE", [x], m.tensor(x.shape, "int16")), "from int8 to int16")
        self.is_cut(lambda m, x: m.operator("CONCATENATION", [x, x], m.tensor([2, 2, 2, 1], zero=1)), "differs from its output's")
        self.is_cut(lambda m, x: m.operator("MEAN", [x, m.tensor([1], data=[3])], m.like(x)), "neither int32 nor int64")
        self.is_cut(lambda m, x: m.operator("PACK", [x], m.like(x, [1, *x.shape])), "no int32 sizes")
        self.is_cut(lambda m, x: m.operator("PACK", [m.input([], "int32", None)], m.tensor([1], "int32", None)), "is computed")

    def test_by_its_weights(self):
        def conv(m, x, w, **options):
            m.operator("CONV_2D", [x, w], m.like(x), "Conv", stride_h=1, stride_w=1, **options)

        bare = {"scales": [1.0]}
        self.is_cut(lambda m, x: conv(m, x, m.tensor([1] * 4, "uint8", data=[1], quantisation=bare)), "no zero point", "uint8")
        self.is_cut(lambda m, x: conv(m, x, m.tensor([1] * 4, data=[1]), bias_type=2), "32-bit sum of int16", "int16")

    def test_by_its_options(self):
        def sliced(m, x, y, **options):
            ends = [m.integers(part) for part in ([0] * len(x.shape), x.shape, [1] * len(x.shape))]
            m.operator("STRIDED_SLICE", [x, *ends], y, "StridedSlice", **options)

        self.is_cut(lambda m, x: sliced(m, x, m.like(x), ellipsis_mask=1), "ellipsis_mask")
        self.is_cut(lambda m, x: sliced(m, m.integers([5]), m.tensor([1], "int32", None), new_axis_mask=1), "new_axis_mask")
        self.is_cut(lambda m, x: m.operator("CONCATENATION", [x], m.like(x), "Concatenation", activation=1), "activation")

    def test_a_missing_table_of_options_turns_nothing_on(self):
        # 41 times the float32 nearest to 1/41 is below 1, unless half a pixel is added first.
        self.is_cut(lambda m, x: m.operator("RESIZE_NEAREST_NEIGHBOR", [x, m.integers([2, 82])], m.like(x, [1, 2, 82, 1])), "whole number")
        model = Model()
        x = model.input([1, 2, 2, 1], "int16")
        model.operator("ADD", [x, x], model.like(x))
        self.report("audit", model.save(self.folder / "m.tflite"), "--target", "acc64")

    def test_a_graph_that_is_all_behind_a_cut_is_not_said_to_miss_acc64(self):
        model = Model()
        x = model.input([1, 2, 2, 1])
        model.operator("RELU", [model.operator("L2_NORMALIZATION", [x], model.like(x))], model.like(x))
        printed = self.expect(3, f"wai-certify audit {model.save(self.folder / 'm.tflite')} --target acc64", "a cut is never run").out
        self.assertNotIn("does not meet acc64", printed)

    def test_equal_shapes_are_no_broadcast(self):
        model = Model()
        x = model.input([1, 2, 3, 4])
        across_axes = model.reshape(model.operator("CONV_2D", [x, model.tensor([4, 1, 1, 4], data=[1] * 16)], model.like(x), "Conv", stride_h=1, stride_w=1), [1, 3, 2, 4])
        model.operator("ADD", [across_axes, across_axes], model.like(across_axes))
        self.report("audit", model.save(self.folder / "m.tflite"), "--target", "acc64")


if __name__ == "__main__":
    unittest.main()
