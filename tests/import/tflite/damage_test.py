"""A damaged or outsized .tflite file gets exit 2, with the place."""

import random
import unittest

from harness import LIMITED
from model import Model
from foreign_case import ForeignCase
from tflite_case import EXAMPLE, OWN

PLACES = {
    "buffer-index": "tensor ", "buffer-past-the-end": "buffer ", "negative-size": "tensor ", "no-subgraph": "subgraph",
    "opcode-index": "operator 0", "reads-its-own-output": "operator 0", "scale-0": "tensor 3", "scale-nan": "tensor 0",
    "shape-that-wraps": "tensor 1", "short-buffer": "tensor 1", "stride-0": "operator 0", "tensor-index": "operator 0",
    "three-scales-for-two-channels": "operator 0", "version": "version", "written-twice": "operator 1",
    "wrong-channels": "operator 0", "wrong-output-shape": "operator 0", "zero-point": "tensor 0",
}


class Damage(ForeignCase):
    def test_each_refusal_names_its_place(self):
        for name, place in PLACES.items():
            self.refuses(f"wai-certify {OWN}/ops/refused-{name}-int8.tflite", place)

    def test_a_file_that_is_cut_off(self):
        content = EXAMPLE.read_bytes()
        for length in range(8, len(content) - 16, 97):
            self.write("m.tflite", content[:length])
            self.assertEqual(self.refuses("wai-certify m.tflite", "m.tflite", f"byte {length}", "cut off").out, "")

    def test_bytes_may_follow(self):
        self.write("m.tflite", EXAMPLE.read_bytes() + b"PK\3\4 metadata")
        self.expect(0, "wai-certify - < m.tflite")

    def test_no_changed_byte_crashes_it(self):
        generator, content = random.Random(1), EXAMPLE.read_bytes()
        for _ in range(150):
            changed = bytearray(content)
            changed[generator.randrange(len(content))] = generator.choice([0, 1, 2, 127, 128, 255])
            self.write("m.tflite", bytes(changed))
            self.assertIn(self.shell(LIMITED + "wai-certify m.tflite").status, (0, 2, 3))

    def refuses_model(self, build, *words):
        model = Model()
        build(model, model.input([1, 2, 2, 1]))
        self.refuses(f"{LIMITED}wai-certify {model.save(self.folder / 'm.tflite')}", *words)

    def test_a_file_without_its_list_of_operator_codes(self):
        class Damaged(Model):
            def as_json(self):
                return {key: value for key, value in super().as_json().items() if key != "codes"}

        model = Damaged()
        x = model.input([1])
        model.operator("RELU", [x], model.like(x))
        self.refuses(f"wai-certify {model.save(self.folder / 'm.tflite')}", "operator 0", "0 operator codes")

    def test_a_small_file_cannot_ask_for_much(self):
        most = 2**31 - 1
        window = {"padding": 0, "stride_h": 1, "stride_w": 1}
        self.refuses_model(lambda m, x: m.operator("CONV_2D", [x, m.tensor([1, 3, 3, 1], data=[1] * 9)], m.like(x), "Conv", **window, dilation_h=most, dilation_w=most),
                           "operator 0", "this program's limit")
        self.refuses_model(lambda m, x: m.operator("PAD", [x, m.integers([0] * 6 + [most] * 2, [4, 2])], m.like(x)), "operator 0", "too_large")
        self.refuses_model(lambda m, x: m.operator("RELU", [m.input([1, most, most, most])], m.like(x)), "tensor 1", "too_large")
        self.refuses_model(lambda m, x: m.operator("RELU", [m.input([1] * 17)], m.like(x)), "tensor 1", "17 axes")

    def test_a_pool_costs_only_the_taps_that_it_uses(self):
        for type, result in [("AVERAGE_POOL_2D", "-2"), ("MAX_POOL_2D", "3")]:
            model = Model()
            x = model.input([1, 2, 2, 1])
            model.operator(type, [x], model.like(x), "Pool", stride_h=1, stride_w=1, filter_h=2**31 - 1, filter_w=2**31 - 1)
            file = model.save(self.folder / "m.tflite")
            self.expect(0, f"{LIMITED}wai-certify {file} --require acc32")
            (line,) = self.run_model(file, [[{"shape": x.shape, "data": [3, -4, 1, -6]}]])
            self.assertEqual(line["outputs"][0]["data"], [result] * 4)

    def test_operators_that_make_no_sense(self):
        for build, words in [
            (lambda m, x: m.operator("ADD", [x], m.like(x)), "it has 1 input"),
            (lambda m, x: m.operator("ADD", [x, None], m.like(x)), "left out"),
            (lambda m, x: m.operator("ADD", [x, m.input([1, 3, 2, 1])], m.like(x)), "do not broadcast"),
            (lambda m, x: m.operator("CONCATENATION", [x, m.input([1, 3, 2, 1])], m.like(x)), "another axis"),
            (lambda m, x: m.operator("MEAN", [x, m.integers([4])], m.like(x)), "axis 4"),
            (lambda m, x: m.operator("TRANSPOSE", [x, m.integers([0, 1, 1, 2])], m.like(x)), "once"),
            (lambda m, x: m.operator("RESHAPE", [x, m.integers([3, -1])], m.like(x, [3, 1])), "as many elements"),
            (lambda m, x: m.operator("PAD", [x, m.integers([0] * 7 + [-1], [4, 2])], m.like(x)), "negative"),
            (lambda m, x: m.operator("RELU", [x], m.tensor(x.shape, scale=2.0**-31)), "2^30"),
            (lambda m, x: m.operator("HARD_SWISH", [x], m.tensor(x.shape, scale=2.0**-8)), "128 times"),
            (lambda m, x: m.operator("MAX_POOL_2D", [x], m.like(x)), "at least 1"),
            (lambda m, x: m.conv(x, m.tensor([1] * 4, scale=-1.0, data=[1]), [0], 1.0, 0), "not negative"),
        ]:
            self.refuses_model(build, "operator 0", words)
        self.refuses_model(lambda m, x: None, "no output")
        self.refuses_model(lambda m, x: m.outputs.append(m.like(x)), "tensor 1", "no operator writes it")
        self.refuses_model(lambda m, x: m.inputs.append(x), "listed twice")
        self.refuses_model(lambda m, x: m.operator("SOFTMAX", [x], m.like(x)), "no operator can be imported", "SOFTMAX")
        self.refuses_model(lambda m, x: m.operator("RELU", [x], m.tensor(x.shape, "uint8")), "no operator can be imported", "differ in type")

    def test_a_float_model_is_told_how_to_quantise(self):
        self.refuses(f"wai-certify audit {OWN}/example_float.tflite --target acc32", "float model", "CONV_2D",
                     "representative_dataset", "TFLITE_BUILTINS_INT8")


if __name__ == "__main__":
    unittest.main()
