"""Random chains of operators give the outputs and the intervals that plain loops give."""

import math
import os
import random
import unittest
from dataclasses import replace
from fractions import Fraction

from foreign_case import numbers
from harness import SANITIZED
from model import RANGES, Model, Value, float32, indices, moved, reshaped, rq
from onnx_case import OnnxCase

MODELS = int(os.environ.get("WAI_RANDOM_MODELS", 60 if SANITIZED else 400))
MOST_ELEMENTS = 400


class Chain:
    """Each step gives a further value, or nothing if it does not suit the one that it reads."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.model = Model()
        self.given = []
        pick = self.random.randint
        x = self.new_input(self.random.choice([[1, pick(1, 8), pick(1, 6), pick(1, 6)]] * 3 + [[pick(1, 4) for _ in range(pick(1, 5))], [1, pick(1, 4), pick(1, 9)]]))
        self.values = [x]
        steps = [getattr(self, name) for name in dir(self) if name.startswith("step_")]
        while len(self.values) < 7:
            y = self.random.choice(steps)(self.random.choice(self.values[-2:]))
            if y and math.prod(y.shape) <= MOST_ELEMENTS:
                self.values.append(y)
        for value in self.values[1:]:
            self.model.output(value)

    def scaling(self):
        type = self.random.choice(["int8", "uint8"] * 3 + ["int16", "uint16"])
        lo, hi = RANGES[type]
        scale = self.random.choice([self.random.uniform(2, 20), 4, 8]) / (hi - lo + 1)
        return type, float32(scale), self.random.choice([lo, hi, 0] + [self.random.randint(lo, hi)] * 5)

    def integers(self, shape, lo, hi):
        return {index: self.random.randint(lo, hi) for index in indices(shape)}

    def new_input(self, shape):
        type, scale, zero = self.scaling()
        if self.random.random() < 0.5:
            name = self.model.through(self.model.input("float32", shape), type, scale, zero)
        else:
            name = self.model.node("DequantizeLinear", self.model.input(type, shape), *self.model.scaling(type, scale, zero))
        self.given.append(Value(name, shape, self.integers(shape, *(end - zero for end in RANGES[type])), type, scale, zero))
        return self.given[-1]

    def finished(self, name, shape, u):
        low, high = -math.inf, math.inf
        if self.random.random() < 0.2:
            name, low = self.model.node("Relu", name), 0
        elif self.random.random() < 0.2:
            low, high = sorted(float32(self.random.uniform(-3, 3)) for _ in "ab")
            name = self.model.node("Clip", name, self.model.constant("float32", low), self.model.constant("float32", high))
        return self.model.quantised(name, list(shape), u, self.scaling(), low, high)

    def weights(self, shape, axis):
        """With a scale for each position on that axis. They may be stored transposed."""
        type = self.random.choice(["int8", "int8", "uint8", "int16"])
        each = self.random.random() < 0.6
        count = shape[axis] if each else 1
        scales = [float32(self.random.uniform(0.2, 1) / RANGES[type][1]) for _ in range(count)]
        zeros = [self.random.choice([0, self.random.randint(*RANGES[type])]) for _ in range(count)]
        stored = self.integers(shape, *RANGES[type])
        order = self.random.sample(range(len(shape)), len(shape)) if self.random.random() < 0.3 else list(range(len(shape)))
        kept = moved(Value("", shape, stored), "", [shape[k] for k in order], lambda i: [i[order.index(k)] for k in range(len(shape))])
        name = self.model.node("DequantizeLinear", self.model.constant(type, kept.flat(), kept.shape), self.model.constant("float32", scales),
                               self.model.constant(type, zeros), axis=order.index(axis))
        if order != sorted(order):
            name = self.model.node("Transpose", name, perm=[order.index(k) for k in range(len(shape))])
        return Value(name, shape, {i: w - zeros[i[axis] % count] for i, w in stored.items()}), scales * (shape[axis] // count)

    def sum(self, type, x, w_shape, axis, shape, channel_axis, terms, class_of=lambda i: 0, **attributes):
        w, scales = self.weights(w_shape, axis)
        units = [x.scale * scale for scale in scales]
        bias, further = [0] * len(units), []
        way = self.random.choice(["none", "added"] + ([] if type == "MatMul" else ["int32", "float32"]))
        if way != "none":
            reals = [float32(self.random.uniform(-1, 1)) for _ in units]
            bias = [self.random.randint(-9000, 9000) if way == "int32" else round(b / unit) for b, unit in zip(reals, units)]
        if way == "float32":
            further = [self.model.constant("float32", reals)]
        if way == "int32":
            further = [self.model.node("DequantizeLinear", self.model.constant("int32", bias), self.model.constant("float32", units), axis=0)]
        name = self.model.node(type, x, w, *further, **attributes)
        classes = {}
        for i, weight in w.at.items():
            classes.setdefault((i[axis], class_of(i)), ([], bias[i[axis]]))[0].append(weight)
        self.model.note_sum("convT.acc" if type == "ConvTranspose" else "conv.acc", x, classes.values())
        if way == "added":
            name = self.model.node("Add", self.model.constant("float32", reals, [len(reals)] + [1] * (len(shape) - 1 - channel_axis)), name)
        return self.finished(name, shape, lambda i, sy: rq(
            sum(w.at[tap] * x.at.get(at, 0) for tap, at in terms(i)) + bias[i[channel_axis]], units[i[channel_axis]] / sy))

    def windows(self, x, dilates=False, rounds_up=False):
        """Attributes, the output's sides, and for each output its taps and what they read."""
        if len(x.shape) not in (3, 4) or x.shape[0] != 1:
            return None
        sides = x.shape[2:]
        kernel, strides = ([self.random.randint(1, 3) for _ in sides] for _ in "ab")
        dilations = [self.random.randint(1, 2) if dilates else 1 for _ in sides]
        reach = [(k - 1) * d + 1 for k, d in zip(kernel, dilations)]
        attributes = {"kernel_shape": kernel, "strides": strides, "dilations": dilations}
        before, after = ([self.random.randrange(k) for k in reach] for _ in "ab")
        if self.random.random() < 0.3:
            totals = [max(0, (-(-n // s) - 1) * s + k - n) for n, s, k in zip(sides, strides, reach)]
            attributes["auto_pad"] = self.random.choice(["SAME_UPPER", "SAME_LOWER"])
            before = [t // 2 if attributes["auto_pad"] == "SAME_UPPER" else t - t // 2 for t in totals]
            after = [t - b for t, b in zip(totals, before)]
            rounds_up = False
        else:
            attributes |= {"pads": before + after} | ({"ceil_mode": 1} if rounds_up else {})
        rooms = [n + b + a - k for n, b, a, k in zip(sides, before, after, reach)]
        if min(rooms) < 0:
            return None
        outputs = [(-(-room // s) if rounds_up else room // s) + 1 for room, s in zip(rooms, strides)]
        outputs = [o - (rounds_up and (o - 1) * s >= n + b) for o, s, n, b in zip(outputs, strides, sides, before)]
        return attributes, outputs, lambda at: [
            (tap, tuple(y * s + i * d - b for y, s, i, d, b in zip(at, strides, tap, dilations, before))) for tap in indices(kernel)]

    def step_conv(self, x):
        if windows := self.windows(x, dilates=True):
            attributes, sides, taps = windows
            group = self.random.choice([g for g in range(1, x.shape[1] + 1) if x.shape[1] % g == 0])
            each, depth = self.random.randint(1, 4 if group < 3 else 1), x.shape[1] // group
            return self.sum("Conv", x, [group * each, depth, *attributes["kernel_shape"]], 0, [1, group * each, *sides], 1, lambda i: [
                ((i[1], c, *tap), (0, i[1] // each * depth + c, *at)) for c in range(depth) for tap, at in taps(i[2:])], group=group, **attributes)

    def step_conv_transpose(self, x):
        if len(x.shape) not in (3, 4) or x.shape[0] != 1 or math.prod(x.shape) > 60:
            return None
        kernel, strides, before, after = ([self.random.randint(least, least + 2) for _ in x.shape[2:]] for least in (1, 1, 0, 0))
        extra = [self.random.randrange(s) for s in strides]
        sides = [(n - 1) * s + k + e - b - a for n, s, k, e, b, a in zip(x.shape[2:], strides, kernel, extra, before, after)]
        outputs = self.random.randint(1, 3)
        if min(sides) >= 1:
            return self.sum("ConvTranspose", x, [x.shape[1], outputs, *kernel], 1, [1, outputs, *sides], 1, lambda i: [
                ((c, i[1], *tap), (0, c, *((y + b - t) / s for y, b, t, s in zip(i[2:], before, tap, strides))))
                for c in range(x.shape[1]) for tap in indices(kernel)], lambda i: tuple(t % s for t, s in zip(i[2:], strides)),
                strides=strides, pads=before + after, output_padding=extra)

    def step_matrix(self, x):
        depth, outputs = x.shape[-1], self.random.randint(1, 5)
        shape = x.shape[:-1] + [outputs]
        if len(shape) == 2 and self.random.random() < 0.7:
            return self.sum("Gemm", x, [outputs, depth], 0, shape, 1, lambda i: [((i[1], k), (i[0], k)) for k in range(depth)], transB=1)
        return self.sum("MatMul", x, [depth, outputs], 1, shape, len(shape) - 1, lambda i: [((k, i[-1]), (*i[:-1], k)) for k in range(depth)])

    def step_average_pool(self, x):
        if windows := self.windows(x):
            attributes, sides, taps = windows
            counts_pads = self.random.randint(0, 1)
            name = self.model.node("AveragePool", x, count_include_pad=counts_pads, **attributes)
            self.model.note_sum("conv.acc", x, [([1] * math.prod(attributes["kernel_shape"]), 0)])

            def u(i, sy):
                terms = [x.at.get((*i[:2], *at), 0) for _, at in taps(i[2:]) if counts_pads or (*i[:2], *at) in x.at]
                return rq(sum(terms), x.scale / (len(terms) * sy))
            return self.finished(name, x.shape[:2] + sides, u)

    def step_mean(self, x):
        if len(x.shape) in (3, 4) and x.shape[0] == 1:
            sides, keeps = x.shape[2:], self.random.randint(0, 1)
            name = self.model.node("GlobalAveragePool", x) if keeps else self.model.node("ReduceMean", x, [-1, 2][:len(sides)], keepdims=0)
            self.model.note_sum("conv.acc", x, [([1] * math.prod(sides), 0)])
            return self.finished(name, x.shape[:2] + [1] * len(sides) * keeps, lambda i, sy: rq(
                sum(x.at[(*i[:2], *at)] for at in indices(sides)), x.scale / (math.prod(sides) * sy)))

    def step_max_pool(self, x):
        if windows := self.windows(x, rounds_up=self.random.random() < 0.5):
            attributes, sides, taps = windows
            shape = x.shape[:2] + sides
            return replace(x, name=self.model.node("MaxPool", x, **attributes), shape=shape, at={
                i: max(x.at[(*i[:2], *at)] for _, at in taps(i[2:]) if (*i[:2], *at) in x.at) for i in indices(shape)})

    def step_two_operands(self, x):
        shape = [self.random.choice([size, size, 1 if size > 1 else 2]) for size in x.shape][self.random.choice([0, 0, 1]):]
        earlier = [one for one in self.values if len(one.shape) == len(x.shape) and all(1 in pair or len(set(pair)) == 1 for pair in zip(one.shape, x.shape))]
        y = self.random.choice(earlier)
        if self.random.random() < 0.4:
            y = Value("", shape, self.integers(shape, -131, 124), "int8", float32(0.02), 3)
            y.name = self.model.weights(y.stored()["data"], shape, "int8", y.scale, y.zero)
        elif self.random.random() < 0.3:
            y = self.new_input(shape)
        shape = [max(pair) for pair in zip(x.shape, [1] * (len(x.shape) - len(y.shape)) + y.shape)]
        p, q = self.random.sample([x, y], 2)
        type = self.random.choice(["Add", "Sub", "Mul"])

        def u(i, sy):
            if type == "Mul":
                return rq(p.broadcast(i) * q.broadcast(i), p.scale * q.scale / sy)
            second = rq(q.broadcast(i), q.scale / sy * 4096)
            return round(Fraction(rq(p.broadcast(i), p.scale / sy * 4096) + (second if type == "Add" else -second), 4096))
        return self.finished(self.model.node(type, p, q), shape, u)

    def step_function(self, x):
        type, f = self.random.choice([
            ("Sigmoid", lambda v: 1 / (1 + math.exp(-v))), ("Tanh", math.tanh), ("LeakyRelu", lambda v: v * float32(0.01) if v < 0 else v),
            ("HardSigmoid", lambda v: min(max(v * float32(0.2) + 0.5, 0), 1)), ("HardSwish", lambda v: v * min(max(v / 6 + 0.5, 0), 1))])
        if x.type.endswith("8"):
            return self.finished(self.model.node(type, x), x.shape, lambda i, sy: round(f(x.at[i] * x.scale) / sy))
        return self.finished(x.name, x.shape, lambda i, sy: rq(x.at[i], x.scale / sy))

    def step_relu(self, x):
        return replace(x, name=self.model.node("Relu", x), at={i: max(v, 0) for i, v in x.at.items()})

    def step_concat(self, x):
        if not x.shape:
            return None
        axis = self.random.randrange(len(x.shape))
        rest = lambda one: one.shape[:axis] + [0] + one.shape[axis + 1:] if len(one.shape) > axis else None
        parts = [x] + self.random.choices([one for one in self.values if rest(one) == rest(x)], k=self.random.randint(0, 2))
        sources = [(one, k) for one in parts for k in range(one.shape[axis])]
        shape = x.shape[:axis] + [len(sources)] + x.shape[axis + 1:]
        name = self.model.node("Concat", *parts, axis=axis - len(shape))

        def element(i):
            one, k = sources[i[axis]]
            return one.at[(*i[:axis], k, *i[axis + 1:])], one.scale
        if len({(one.type, one.scale, one.zero) for one in parts}) == 1:
            return replace(x, name=name, shape=shape, at={i: element(i)[0] for i in indices(shape)})
        return self.finished(name, shape, lambda i, sy: rq(element(i)[0], element(i)[1] / sy))

    def step_pad(self, x):
        before, after = ([self.random.choice([0, 0, 0, 1, 2]) * (size > 1 or k > 0) for k, size in enumerate(x.shape)] for _ in "ab")
        return moved(x, self.model.node("Pad", x, before + after), [sum(one) for one in zip(x.shape, before, after)],
                     lambda i: [k - b for k, b in zip(i, before)])

    def step_transpose(self, x):
        order = self.random.sample(range(len(x.shape)), len(x.shape))
        return moved(x, self.model.node("Transpose", x, perm=order), [x.shape[k] for k in order], lambda i: [i[order.index(k)] for k in range(len(i))])

    def step_reshape(self, x):
        left, shape = math.prod(x.shape), [1] * self.random.randint(0, 1)
        for _ in range(self.random.randint(0, 3)):
            shape.append(self.random.choice([d for d in range(1, left + 1) if left % d == 0]))
            left //= shape[-1]
        return reshaped(x, self.model.node("Reshape", x, shape + [-1]), shape + [left])

    def step_take(self, x):
        axis = self.random.randrange(len(x.shape))
        size = x.shape[axis]
        start, step = self.random.randrange(size), self.random.randint(1, 3)
        positions, name = self.random.choice([
            lambda: (range(start, size, step), self.model.node("Slice", x, [start - size], [2**63 - 1], [axis], [step])),
            lambda: (any := self.random.choices(range(-size, size), k=step), self.model.node("Gather", x, any, axis=axis)),
            lambda: (range(start, size), self.model.node("Split", x, [start, size - start], axis=axis, outputs=2)[1]) if start else ([], ""),
        ])()
        if positions:
            return moved(x, name, x.shape[:axis] + [len(positions)] + x.shape[axis + 1:], lambda i: i[:axis] + [positions[i[axis]] % size] + i[axis + 1:])

    def step_blocks(self, x):
        if len(x.shape) != 4:
            return None
        n, c, h, w = x.shape
        r, mode = self.random.randint(2, 3), self.random.choice(["DCR", "CRD"])
        if c % (r * r) == 0:
            c //= r * r
            channel = lambda k, i, j: (i * r + j) * c + k if mode == "DCR" else k * r * r + i * r + j
            return moved(x, self.model.node("DepthToSpace", x, blocksize=r, mode=mode), [n, c, h * r, w * r],
                         lambda i: [i[0], channel(i[1], i[2] % r, i[3] % r), i[2] // r, i[3] // r])
        if h % r == w % r == 0:
            return moved(x, self.model.node("SpaceToDepth", x, blocksize=r), [n, c * r * r, h // r, w // r],
                         lambda i: [i[0], i[1] % c, i[2] * r + i[1] // c // r, i[3] * r + i[1] // c % r])
        rows = self.random.randint(1, 2)
        return moved(x, self.model.node("Resize", x, "", self.model.constant("float32", [1, 1, rows, r])), [n, c, h * rows, w * r],
                     lambda i: [i[0], i[1], i[2] // rows, i[3] // r])


class Random(OnnxCase):
    def test_chains(self):
        for seed in range(MODELS):
            with self.subTest(seed=seed):
                chain = Chain(seed)
                model = self.write("m.onnx", chain.model.bytes())
                (line,) = self.run_model(model, [[one.stored() for one in chain.given]])
                self.assertEqual(list(map(numbers, line["outputs"])), [one.stored() for one in chain.values[1:]])
                sums = self.certified_sums(model)
                # Any earlier node of the operator only puts its input in place.
                self.assertEqual({key: sums[key][-1] for key in chain.model.sums}, chain.model.sums)


if __name__ == "__main__":
    unittest.main()
