"""Small .tflite models, with what they compute, written from the specification with plain loops."""

import itertools
import json
import math
import re
import struct
import subprocess
from dataclasses import dataclass, field

from harness import ROOT
from tflite_case import RANGES

SCHEMA = ROOT / "certifier/import/tflite/schema.fbs"
CODES = re.findall(r"\w+", re.search(r"OperatorType : int {(.*?)}", SCHEMA.read_text(), re.S)[1])
TYPES = {"float32": (0, "f"), "int32": (2, "i"), "uint8": (3, "B"), "int64": (4, "q"), "int16": (7, "h"), "int8": (9, "b")}


def float32(real):
    return struct.unpack("f", struct.pack("f", real))[0]


def up(p, s):
    return (p + (1 << s >> 1)) >> s


def pair_of(real):
    fraction, exponent = math.frexp(real)
    m = math.floor(fraction * 2**31 + 0.5)
    return (m // 2, 30 - exponent) if m == 2**31 else (m, 31 - exponent)


def indices(shape):
    return itertools.product(*map(range, shape))


def window(size, taps, stride, dilation, padding):
    """For each output, the taps that lie inside and the positions that they read."""
    reach = (taps - 1) * dilation + 1
    outputs = (size - reach) // stride + 1 if padding else -(-size // stride)
    before = max(0, (outputs - 1) * stride + reach - size) // 2
    return [[(i, at) for i in range(taps) if 0 <= (at := y * stride + i * dilation - before) < size] for y in range(outputs)]


@dataclass
class Tensor:
    index: int
    shape: list
    type: str
    scale: float | list | None = None
    zero: int = 0
    data: list | None = None
    further: dict = field(default_factory=dict)


class Model:
    """A tensor's value is a dict by index. `overflowed` says whether the reference kernels would."""

    def __init__(self):
        self.tensors, self.operators, self.inputs, self.outputs, self.steps = [], [], [], [], []
        self.overflowed = False
        self.subgraphs = 1

    def tensor(self, shape, type="int8", scale=1.0, zero=0, data=None, **further):
        scale = scale if scale is None or isinstance(scale, list) else float32(scale)
        self.tensors.append(Tensor(len(self.tensors), list(shape), type, scale, zero, data, further))
        return self.tensors[-1]

    def input(self, *args, **kwargs):
        self.inputs.append(self.tensor(*args, **kwargs))
        return self.inputs[-1]

    def integers(self, values, shape=None):
        return self.tensor(shape or [len(values)], "int32", None, data=values)

    def like(self, x, shape=None):
        return self.tensor(x.shape if shape is None else shape, x.type, x.scale, x.zero)

    def operator(self, type, inputs, y, table=None, element=None, **options):
        """`element` is given the tensors' values and an index of y."""
        self.operators.append({"code_index": CODES.index(type), "inputs": [x.index if x else -1 for x in inputs], "outputs": [y.index]}
                              | ({"options_type": table, "options": options} if table else {}))
        self.steps.append((y, element))
        self.outputs = [y]
        return y

    def run(self, inputs):
        values = {x.index: dict(zip(indices(x.shape), x.data)) for x in self.tensors if x.data}
        values |= {x.index: dict(zip(indices(x.shape), data)) for x, data in zip(self.inputs, inputs)}
        for y, element in self.steps:
            values[y.index] = {at: element(values, at) for at in indices(y.shape)}
        return [list(values[y.index].values()) for y in self.outputs]

    def requantised(self, t, pair, y=None):
        m, s = pair
        once = up(t * m, min(s, 31))
        q = once if s <= 31 else up(once - (once < 0), s - 31)
        self.overflowed |= not -2 ** min(s, 31) <= t < 2 ** min(s, 31) or (y is not None and not -2**31 <= q + y.zero < 2**31)
        return q if y is None else min(max(q + y.zero, RANGES[y.type][0]), RANGES[y.type][1])

    def summed(self, terms):
        self.overflowed |= sum(t for t in terms if t > 0) >= 2**31 or sum(t for t in terms if t < 0) < -2**31
        return sum(terms)

    def reshape(self, x, shape):
        source = dict(zip(indices(shape), indices(x.shape)))
        return self.operator("RESHAPE", [x, self.integers(shape)], self.like(x, shape), None, lambda v, at: v[x.index][source[at]])

    def transpose(self, x, order):
        return self.operator("TRANSPOSE", [x, self.integers(order)], self.like(x, [x.shape[k] for k in order]), None,
                             lambda v, at: v[x.index][tuple(at[order.index(k)] for k in range(len(order)))])

    def pad(self, x, counts):
        y = self.like(x, [size + sum(ends) for size, ends in zip(x.shape, counts)])
        return self.operator("PAD", [x, self.integers(sum(counts, []), [len(counts), 2])], y, None,
                             lambda v, at: v[x.index].get(tuple(i - ends[0] for i, ends in zip(at, counts)), y.zero))

    def slice(self, x, slices):
        taken = [range(size)[slice(*one)] for size, one in zip(x.shape, slices)]
        return self.operator("STRIDED_SLICE", [x, *(self.integers(list(part)) for part in zip(*slices))], self.like(x, map(len, taken)), None,
                             lambda v, at: v[x.index][tuple(positions[i] for positions, i in zip(taken, at))])

    def concatenate(self, xs, axis):
        source = [(x, i) for x in xs for i in range(x.shape[axis])]
        y = self.like(xs[0], [len(source) if k == axis else size for k, size in enumerate(xs[0].shape)])
        return self.operator("CONCATENATION", xs, y, "Concatenation",
                             lambda v, at: v[source[at[axis]][0].index][(*at[:axis], source[at[axis]][1], *at[axis + 1:])], axis=axis)

    def resize(self, x, rows, columns):
        y = self.like(x, [1, x.shape[1] * rows, x.shape[2] * columns, x.shape[3]])
        return self.operator("RESIZE_NEAREST_NEIGHBOR", [x, self.integers(y.shape[1:3])], y, "Resize",
                             lambda v, at: v[x.index][0, at[1] // rows, at[2] // columns, at[3]], half_pixel_centers=True)

    def binary(self, type, a, b, scale, zero):
        rank = max(len(a.shape), len(b.shape))
        y = self.tensor(map(max, *([1] * (rank - len(x.shape)) + x.shape for x in (a, b))), a.type, scale, zero)
        common = 2 * max(a.scale, b.scale)

        def element(v, at):
            va, vb = (v[x.index][tuple(i % size for i, size in zip(at[rank - len(x.shape):], x.shape))] - x.zero for x in (a, b))
            if type == "MUL":
                return self.requantised(va * vb, pair_of(float32(float32(a.scale * b.scale) / y.scale)), y)
            first, second = (self.requantised(value << 20, pair_of(x.scale / common)) for value, x in ((va, a), (vb, b)))
            return self.requantised(first + (second if type == "ADD" else -second), pair_of(common / (2**20 * y.scale)), y)

        return self.operator(type, [a, b], y, type.title(), element)

    def mean(self, x, axes, keeps, scale, zero):
        kept = [k for k in range(len(x.shape)) if k not in axes]
        y = self.tensor([1 if k in axes else size for k, size in enumerate(x.shape) if keeps or k in kept], x.type, scale, zero)
        count = math.prod(x.shape[k] for k in axes)
        (m, s), k = pair_of(x.scale / y.scale), count.bit_length() - 1

        def element(v, at):
            place = [at[axis] for axis in kept] if keeps else list(at)
            terms = [q - x.zero for index, q in v[x.index].items() if [index[axis] for axis in kept] == place]
            return self.requantised(self.summed(terms), ((m << k) // count, s + k), y)

        return self.operator("MEAN", [x, self.integers(axes)], y, "Mean", element, keep_dims=keeps)

    def pool(self, type, x, taps, strides, padding):
        rows, columns = (window(x.shape[k + 1], taps[k], strides[k], 1, padding) for k in (0, 1))

        def element(v, at):
            inside = [v[x.index][0, r, c, at[3]] for _, r in rows[at[1]] for _, c in columns[at[2]]]
            average = (abs(sum(inside)) + len(inside) // 2) // len(inside)
            return max(inside) if type == "MAX_POOL_2D" else average if sum(inside) > 0 else -average

        return self.operator(type, [x], self.like(x, [1, len(rows), len(columns), x.shape[3]]), "Pool", element, padding=padding,
                             filter_h=taps[0], filter_w=taps[1], stride_h=strides[0], stride_w=strides[1])

    def sum(self, type, table, inputs, x, w, bias, y, pairs_of, **options):
        """`pairs_of` gives the indices of each weight and its activation."""
        product = float32(x.scale * w.scale) if type == "FULLY_CONNECTED" or x.type == "uint8" else x.scale * w.scale

        def element(v, at):
            terms = [(v[w.index][i] - w.zero) * (v[x.index][j] - x.zero) for i, j in pairs_of(at)]
            return self.requantised(self.summed([*terms, bias[at[-1]]]), pair_of(product / y.scale), y)

        return self.operator(type, [*inputs, self.integers(bias)], y, table, element, **options)

    def conv(self, x, w, bias, scale, zero, strides=(1, 1), dilations=(1, 1), padding=0, is_depthwise=False):
        rows, columns = (window(x.shape[k + 1], w.shape[k + 1], strides[k], dilations[k], padding) for k in (0, 1))
        y = self.tensor([1, len(rows), len(columns), len(bias)], x.type, scale, zero)

        def pairs_of(at):
            for (i, r), (j, c) in itertools.product(rows[at[1]], columns[at[2]]):
                if is_depthwise:
                    yield (0, i, j, at[3]), (0, r, c, at[3] * x.shape[3] // len(bias))
                else:
                    yield from (((at[3], i, j, k), (0, r, c, k)) for k in range(x.shape[3]))

        return self.sum(*(("DEPTHWISE_CONV_2D", "DepthwiseConv") if is_depthwise else ("CONV_2D", "Conv")), [x, w], x, w, bias, y, pairs_of,
                        padding=padding, stride_h=strides[0], stride_w=strides[1], dilation_h=dilations[0], dilation_w=dilations[1])

    def transpose_conv(self, x, w, bias, scale, zero, sizes, strides, padding):
        y = self.tensor([1, *sizes, len(bias)], x.type, scale, zero)
        rows, columns = ([[(i, u) for u, taps in enumerate(window(sizes[k], w.shape[k + 1], strides[k], 1, padding)) for i, at in taps if at == out]
                          for out in range(sizes[k])] for k in (0, 1))
        return self.sum("TRANSPOSE_CONV", "TransposeConv", [self.integers(y.shape), w, x], x, w, bias, y,
                        lambda at: [((at[3], i, j, k), (0, r, c, k)) for i, r in rows[at[1]] for j, c in columns[at[2]] for k in range(x.shape[3])],
                        padding=padding, stride_h=strides[0], stride_w=strides[1])

    def dense(self, x, w, bias, scale, zero):
        flat, depth = list(indices(x.shape)), w.shape[1]
        y = self.tensor([len(flat) // depth, len(bias)], x.type, scale, zero)
        return self.sum("FULLY_CONNECTED", "FullyConnected", [x, w], x, w, bias, y,
                        lambda at: [((at[1], k), flat[at[0] * depth + k]) for k in range(depth)])

    def as_json(self):
        tensors, buffers = [], [{}]
        for x in self.tensors:
            code, letter = TYPES[x.type]
            tensors.append({"shape": x.shape, "type": code, "name": f"t{x.index}"})
            if x.scale is not None:
                tensors[-1]["quantisation"] = {"scales": x.scale if isinstance(x.scale, list) else [x.scale], "zero_points": [x.zero]}
            if x.data:
                tensors[-1]["buffer"] = len(buffers)
                buffers.append({"data": list(struct.pack(f"<{len(x.data)}{letter}", *x.data))})
            tensors[-1] |= x.further
        graph = {"tensors": tensors, "inputs": [x.index for x in self.inputs], "outputs": [y.index for y in self.outputs], "operators": self.operators}
        used = sorted({op["code_index"] for op in self.operators})
        graph["operators"] = [op | {"code_index": used.index(op["code_index"])} for op in self.operators]
        return {"version": 3, "codes": [{"code": code} for code in used], "subgraphs": [graph] * self.subgraphs, "buffers": buffers}

    def save(self, file):
        """Gives the file, whose name ends in .tflite."""
        source = file.with_suffix(".source")
        source.write_text(json.dumps(self.as_json()))
        subprocess.run(["flatc", "--binary", "-o", file.parent, SCHEMA, source], check=True, capture_output=True)
        source.unlink()
        return file.with_suffix(".bin").rename(file)
