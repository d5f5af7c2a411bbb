"""Reads a well-formed WHG1 file into the nested lists of driver.ml. It shares nothing with the program."""

import itertools
import struct
from typing import Any

OPERATORS = ("conv rescale chscale lut16 add concat chunk_add split pixel_shuffle pixel_unshuffle clamp relu leaky "
             "pad_rep crop_to mul conv_transpose igdn abs crop subpos_split subpos_merge fill layernorm_c l2norm "
             "softmax sigmoid elu gram apply").split()
PLAIN_FIELDS = {"split": "2I", "pixel_shuffle": "I", "pixel_unshuffle": "I", "clamp": "2q", "leaky": "qI", "pad_rep": "I",
                "subpos_split": "4B", "subpos_merge": "4B", "l2norm": "Q", "elu": "q"}
# No side passes the standard's CAP, so that is the largest size of an unsized input.
CAP = 2**26


class Cursor:
    def __init__(self, content: bytes) -> None:
        self.content, self.offset = content, 0

    def take(self, fields: str) -> list[Any]:
        values = struct.unpack_from("<" + fields, self.content, self.offset)
        self.offset += struct.calcsize("<" + fields)
        return list(values)

    def signed(self, count: int, width: int) -> list[int]:
        return self.take(f"{count}{ {1: 'b', 2: 'h', 4: 'i', 8: 'q'}[width]}")

    def requants(self, channels: int) -> list[list[int]]:
        """One for each channel, or one that serves them all."""
        rounding, bias, m_kind, s_kind, m_bytes, b_bytes = self.take("6B2x")
        multipliers = self.signed(channels if m_kind == 2 else 1, m_bytes) if m_kind else [1]
        shifts = self.take(f"{channels if s_kind == 2 else 1}B")
        biases = self.signed(channels, b_bytes) if bias else [0]
        return [[own(multipliers, c), own(shifts, c), rounding, own(biases, c) * (bias == 1), own(biases, c) * (bias == 2)]
                for c in range(max(map(len, (multipliers, shifts, biases))))]


def own(values: list[Any], channel: int) -> Any:
    return values[channel if len(values) > 1 else 0]


def kernel_parameters(name: str, cursor: Cursor, channels: int) -> list[Any]:
    count, kh, kw, sh, sw, ph, pw = cursor.take("7I")
    groups, oph, opw = [*cursor.take("I"), 0, 0] if name == "conv" else [1, *cursor.take("2I")]
    (width,) = cursor.take("B3x")
    requants, group = cursor.requants(count), channels // groups
    weights = cursor.signed(count * group * kh * kw, width)

    def tap(o: int, c: int, i: int, j: int) -> list[int]:
        matrix = o * group + c if name == "conv" else c * count + o
        return [o // (count // groups) * group + c, i, j, weights[(matrix * kh + i) * kw + j]]

    places = list(itertools.product(range(group), range(kh), range(kw)))
    return [[kh, sh, ph, oph], [kw, sw, pw, opw], [[[tap(o, *at) for at in places], own(requants, o)] for o in range(count)]]


def parameters(name: str, cursor: Cursor, channels: int) -> list[Any]:
    match name:
        case "conv" | "conv_transpose":
            return kernel_parameters(name, cursor, channels)
        case "rescale":
            return [cursor.requants(channels)]
        case "mul":
            requants = cursor.requants(channels)
            return [[one[:2] for one in requants], requants[0][2]]
        case "gram" | "apply":
            return [channels // cursor.take("I")[0], *cursor.requants(channels)[0][1:3]]
        case "chscale":
            scalar, rows, rounding, width, shift = cursor.take("2I3Bx")
            return [scalar, [cursor.signed(channels, width) for _ in range(rows)], shift, rounding]
        case "lut16":
            return [cursor.take("4x65536h")]
        case "igdn":
            gf, frac, width = cursor.take("2IB7x")
            return [gf, frac, list(zip([cursor.signed(channels, width) for _ in range(channels)], cursor.signed(channels, 8)))]
        case "layernorm_c":
            eps, width = cursor.take("QB7x")
            return [eps, list(zip(cursor.signed(channels, width), cursor.signed(channels, 8)))]
        case "crop":
            return [cursor.take("B3xI") for _ in range(4)]
        case "fill":
            return [cursor.take("B7xq")]
    return cursor.take(PLAIN_FIELDS.get(name, ""))


class Graph:
    def __init__(self, content: bytes) -> None:
        cursor = Cursor(content)
        tensor_count, node_count, input_count, output_count, scalar_count = cursor.take("8x2I3H10x")
        self.scalar_ranges = [cursor.take("2q") for _ in range(scalar_count)]
        # Each has its tensor, its two largest sides, whether it is a state, and that state's output and first value.
        self.inputs = [cursor.take("3IB3xI4xq") for _ in range(input_count)]
        self.outputs = cursor.take(f"{output_count}I")
        self.tensors = [cursor.take("IxB2x2q") for _ in range(tensor_count)]
        self.input_steps = [self.step(tensor, "input", position, [height or CAP, width or CAP])
                            for position, (tensor, height, width, *_) in enumerate(self.inputs)]
        self.node_steps = [self.steps_of_node(index, cursor) for index in range(node_count)]

    def step(self, tensor: int, *source: Any) -> list[Any]:
        channels, policy, lo, hi = self.tensors[tensor]
        return [tensor, channels, [policy, [lo, hi]], *source]

    def steps_of_node(self, index: int, cursor: Cursor) -> list[list[Any]]:
        code, input_count, output_count = cursor.take("3Bx")
        inputs, outputs = cursor.take(f"{input_count}I"), cursor.take(f"{output_count}I4x")
        name = OPERATORS[code - 1]
        given = parameters(name, cursor, self.tensors[inputs[0]][0])
        return [self.step(output, name, index, inputs, *([given[k]] if name == "subpos_split" else given))
                for k, output in enumerate(outputs)]
