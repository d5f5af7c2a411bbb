"""Small networks, and a board with faults that computes them in plain loops."""

import ast
import itertools
import math
import struct
from fractions import Fraction
from typing import NamedTuple

ROUNDINGS = ["floor", "half_up", "half_even", "half_away", "to_zero", "double", "float32"]
CODES = {"i1": "b", "u1": "B", "i2": "h", "u2": "H", "i4": "i", "u4": "I", "i8": "q"}


class Layer(NamedTuple):
    """A conv with no padding, whose kernel is one row of `taps` columns."""
    weights: list  # [output channel][input channel][tap]
    biases: list
    multipliers: list
    shift: int
    rounding: str = "half_up"
    saturate: tuple | None = (-128, 127)


class Fault(NamedTuple):
    key: str
    actual: str | None = None
    node: int | None = None
    form: str = ""


def graph_of(layers, input_range, width):
    """Its input is one row of that width."""
    count = len(layers)
    parts = [struct.pack("<4s2B2x2I3H2xI4x", b"WHG1", 1, 1, count + 1, count, 1, 1, 0, 2**26),
             struct.pack("<3I20x", 0, 1, width), struct.pack("<I", count),
             struct.pack("<IbB2x2q", len(layers[0].weights[0]), -128, 2, *input_range)]
    parts += [struct.pack("<IbB2x2q", len(one.weights), -128, bool(one.saturate), *(one.saturate or (0, 0))) for one in layers]
    for node, one in enumerate(layers):
        out, flat = len(one.weights), [w for channel in one.weights for taps in channel for w in taps]
        parameters = struct.pack(f"<8IB3x6B2x{out}iB{out}i{len(flat)}h", out, 1, len(one.weights[0][0]), 1, 1, 0, 0, 1, 2,
                                 ROUNDINGS.index(one.rounding), 1, 2, 1, 4, 4, *one.multipliers, one.shift, *one.biases, *flat)
        parts += [struct.pack("<4B3I", 1, 1, 1, 0, node, node + 1, len(parameters)), parameters]
    return b"".join(parts)


def float32(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def rounded(t, multiplier, shift, rounding):
    exact = Fraction(t * multiplier, 2**shift)
    sign = -1 if exact < 0 else 1
    if rounding == "double":
        first = min(shift, 31)
        return rounded(rounded(t, multiplier, first, "half_up"), 1, shift - first, "half_away")
    if rounding == "float32":
        return round(float32(float32(t) * float32(multiplier / 2**shift)))
    return {"floor": math.floor, "to_zero": math.trunc, "half_even": round,
            "half_up": lambda x: math.floor(x + Fraction(1, 2)),
            "half_away": lambda x: sign * math.floor(abs(x) + Fraction(1, 2))}[rounding](exact)


def clamped(value, bits):
    return max(-2**(bits - 1), min(value, 2**(bits - 1) - 1))


def sum_of(terms, bias, fault):
    """`terms` is by input channel and then by tap."""
    if fault.key == "partial":
        return bias + sum(clamped(sum(pair), 16) for k in range(0, len(terms), 2) for pair in zip(*terms[k:k + 2]))
    total = bias + sum(map(sum, terms))
    if fault.key == "float32":
        return int(float32(total))
    if fault.key != "accumulator":
        return total
    bits = int(fault.actual[1:].split()[0])
    if fault.actual.endswith("wrap"):
        return (total + 2**(bits - 1)) % 2**bits - 2**(bits - 1)
    if fault.form == "finished":
        return clamped(total, bits)
    if fault.form == "bias outside":
        return clamped(total - bias, bits) + bias
    total = clamped(bias, bits)
    for term in itertools.chain(*(zip(*terms) if fault.form == "channels last" else terms)):
        total = clamped(total + term, bits)
    return total


def result_of(t, layer, channel, fault):
    multiplier, shift = layer.multipliers[channel], layer.shift
    if fault.key == "multiplier":
        bits = int(fault.actual.split()[0])
        dropped = max(multiplier.bit_length() - bits, 0)
        multiplier = min(rounded(multiplier, 1, dropped, fault.form or "half_up"), 2**bits - 1)
        multiplier, shift = (multiplier, shift - dropped) if dropped <= shift else (multiplier << dropped, shift)
    result = rounded(t, multiplier, shift, fault.actual if fault.key == "rounding" else layer.rounding)
    if not layer.saturate:
        return result
    lo, hi = layer.saturate
    return lo + (result - lo) % (hi - lo + 1) if fault.key == "policy" else max(lo, min(result, hi))


def run(layers, values, *faults, sums=None):
    """Each layer's output, flat. `sums` gets each node's finished sums."""
    tensors = []
    for node, layer in enumerate(layers):
        fault = next((one for one in faults if one.node in (None, node)), Fault(""))
        width, taps = len(values) // len(layer.weights[0]), len(layer.weights[0][0])
        results = []
        for channel, weights in enumerate(layer.weights):
            for x in range(width - taps + 1):
                offset = 128 * (fault.form == "unsigned")
                terms = [[w * (values[c * width + x + j] + offset) for j, w in enumerate(row)] for c, row in enumerate(weights)]
                t = sum_of(terms, layer.biases[channel] - offset * sum(map(sum, weights)), fault)
                if sums is not None:
                    sums.setdefault(node, set()).add(t)
                results.append(result_of(t, layer, channel, fault))
        tensors.append(values := results)
    return tensors


def random_network(random, depth):
    """Its scales are those that a quantiser would choose. Gives the layers, the input's range and its width."""
    input_range = random.choice([(-128, 127), (0, 255), (-32768, 32767)])
    saturate = random.choice([(-128, 127), (0, 255), (-32768, 32767)])
    rounding, with_ties = random.choice(ROUNDINGS[:3]), random.random() < 0.3
    layers, channels, reach, width = [], random.choice([4, 7, 12]), input_range[1], 1
    for _ in range(depth):
        out, taps = random.choice([2, 4, 6]), random.choice([1, 2])
        weights = [[[random.randint(-127, 127) for _ in range(taps)] for _ in range(channels)] for _ in range(out)]
        spread = int(73 * reach * math.sqrt(channels * taps) / 2)
        shift = 31 + max(spread * random.choice([1, 2, 4]) // saturate[1], 1).bit_length()
        multipliers = [random.randint(2**30, 2**31 - 1) >> 26 * with_ties << 26 * with_ties for _ in range(out)]
        layers.append(Layer(weights, [random.randint(-spread, spread) // 4 for _ in range(out)], multipliers, shift, rounding, saturate))
        channels, reach, width = out, saturate[1], width + taps - 1
    if random.random() < 0.3:
        layers[-1] = layers[-1]._replace(multipliers=[1] * channels, shift=random.choice([0, 4, 12]), saturate=None)
    return layers, input_range, width + 1


def read_npy(content):
    """Its type, shape and elements."""
    length = 10 + struct.unpack_from("<H", content, 8)[0]
    header = ast.literal_eval(content[10:length].decode())
    kind = header["descr"][1:]
    return kind, header["shape"], [one for one, in struct.iter_unpack("<" + CODES[kind], content[length:])]


def bare(values, kind):
    size = int(kind[1])
    return b"".join((value % 256**size).to_bytes(size, "little") for value in values)


def npy(values, shape=None, kind="i8"):
    header = repr({"descr": "<" + kind, "fortran_order": False, "shape": shape or (len(values),)}).encode() + b"\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bare(values, kind)
