"""Small ONNX models and what they compute on one input, written from the specification with plain loops."""

import itertools
import math
import struct
from dataclasses import dataclass, replace
from fractions import Fraction

TYPES = {"float32": (1, "f"), "uint8": (2, "B"), "int8": (3, "b"), "uint16": (4, "H"), "int16": (5, "h"),
         "int32": (6, "i"), "int64": (7, "q"), "bool": (9, "?"), "float16": (10, "e"), "float64": (11, "d")}
RANGES = {"uint8": (0, 255), "int8": (-128, 127), "uint16": (0, 65535), "int16": (-32768, 32767)}


def float32(real):
    return struct.unpack("f", struct.pack("f", real))[0]


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def field(tag, value):
    if isinstance(value, list):
        return b"".join(field(tag, one) for one in value)
    if isinstance(value, int):
        return varint(tag * 8) + varint(value)
    if isinstance(value, float):
        return varint(tag * 8 + 5) + struct.pack("<f", value)
    value = value.encode() if isinstance(value, str) else value
    return varint(tag * 8 + 2) + varint(len(value)) + value


def tensor(name, type, shape, data, external=None):
    code, letter = TYPES[type]
    elements = field(9, struct.pack(f"<{len(data)}{letter}", *data))
    if external:
        elements = field(14, 1) + field(13, [field(1, key) + field(2, value) for key, value in external.items()])
    return field(1, list(shape)) + field(2, code) + field(8, name) + elements


def declaration(name, type, shape):
    dimensions = b"" if shape is None else field(2, field(1, [field(1 if isinstance(size, int) else 2, size) for size in shape]))
    return field(1, name) + field(2, field(1, field(1, TYPES[type][0]) + dimensions))


def attribute(name, value):
    first = value[0] if isinstance(value, list) and value else value
    tag = {int: 3, float: 2, str: 4, bytes: 5, list: 8}[type(first)]
    return field(1, name) + field(tag + 5 if isinstance(value, list) and value else tag, value)


def indices(shape):
    return itertools.product(*map(range, shape))


def rq(t, ratio):
    ratio = min(ratio, 2.0**30)
    shift = min(62, 31 - math.frexp(ratio)[1])
    return round(Fraction(t * round(math.ldexp(ratio, shift)), 2**shift))


@dataclass
class Value:
    """Each element is a stored integer less its zero point, by its index."""
    name: str
    shape: list
    at: dict = None
    type: str = "float32"
    scale: float = 1.0
    zero: int = 0

    def flat(self):
        return [self.at[index] for index in indices(self.shape)]

    def stored(self):
        return {"shape": self.shape, "data": [v + self.zero for v in self.flat()]}

    def broadcast(self, index):
        return self.at[tuple(i % size for i, size in zip(index[len(index) - len(self.shape):], self.shape))]


class Model:
    def __init__(self):
        self.nodes, self.initializers, self.inputs, self.outputs, self.declared = [], [], [], [], []
        self.sums = {}  # by operator and key
        self.count = 0

    def bytes(self):
        graph = field(1, self.nodes) + field(5, self.initializers) + field(11, self.inputs) + field(12, self.outputs) + field(13, self.declared)
        return field(1, 10) + field(7, graph) + field(8, field(2, 21))

    def new_name(self):
        self.count += 1
        return f"t{self.count}"

    def constant(self, type, data, shape=None, external=None):
        name = self.new_name()
        shape = shape if shape is not None else [len(data)] if isinstance(data, list) else []
        self.initializers.append(tensor(name, type, shape, data if isinstance(data, list) else [data], external))
        return name

    def node(self, type, /, *inputs, outputs=1, name="", domain="", **attributes):
        """An input is a name, a Value, or a list for a constant of int64."""
        names = [self.constant("int64", one) if isinstance(one, list) else getattr(one, "name", one) for one in inputs]
        written = [self.new_name() for _ in range(outputs)]
        self.nodes.append(field(1, names) + field(2, written) + field(3, name) + field(4, type) + field(7, domain)
                          + field(5, [attribute(*one) for one in attributes.items()]))
        return written[0] if outputs == 1 else written

    def input(self, type, shape):
        self.inputs.append(declaration(name := self.new_name(), type, shape))
        return name

    def output(self, value, type="float32"):
        self.outputs.append(declaration(getattr(value, "name", value), type, None))
        return self

    def declare(self, name, shape):
        self.declared.append(declaration(name, "float32", shape))
        return name

    def scaling(self, type="int8", scale=0.125, zero=0):
        return self.constant("float32", scale), self.constant(type, zero)

    def through(self, x, *scaling):
        """A QuantizeLinear and a DequantizeLinear."""
        both = self.scaling(*scaling)
        return self.node("DequantizeLinear", self.node("QuantizeLinear", x, *both), *both)

    def weights(self, data, shape, type="int8", scale=0.125, zero=0, **attributes):
        return self.node("DequantizeLinear", self.constant(type, data, shape), *self.scaling(type, scale, zero), **attributes)

    def quantised(self, name, shape, u, scaling, low=-math.inf, high=math.inf):
        """`u` is given an index and the output's scale."""
        type, scale, zero = scaling
        lo, hi = RANGES[type]
        limits = [round(min(max(limit / scale, -1e9), 1e9)) for limit in (low, high)]
        at = {i: min(max(min(max(u(i, scale), limits[0]), limits[1]) + zero, lo), hi) - zero for i in indices(shape)}
        return Value(self.through(name, *scaling), shape, at, *scaling)

    def note_sum(self, key, x, classes):
        """For the last node. Each class is some weights and their bias."""
        lo, hi = (end - x.zero for end in RANGES[x.type])
        self.sums[len(self.nodes) - 1, key] = [
            pick(sum(pick(w * lo, w * hi) for w in weights) + pick(bias, 0) for weights, bias in classes) for pick in (min, max)]


def moved(x, name, shape, source):
    return replace(x, name=name, shape=list(shape), at={i: x.at.get(tuple(source(list(i))), 0) for i in indices(shape)})


def reshaped(x, name, shape):
    return replace(x, name=name, shape=list(shape), at=dict(zip(indices(shape), x.flat(), strict=True)))
