"""Random chains of operators, against plain loops: their values, and their audits by enumeration."""

import collections
import json
import math
import os
import random
import unittest

from harness import SANITIZED
from model import Model, indices
from foreign_case import ForeignCase, numbers
from tflite_case import RANGES

ROUNDS = int(os.environ.get("WAI_TEST_ROUNDS", "1")) * (0.1 if SANITIZED else 1)


class Chain:
    """Grows a model from its newest tensor. With `near_limits`, some sums overflow or nearly do."""

    def __init__(self, seed, shape=None, near_limits=False):
        self.random, self.model, self.near_limits = random.Random(seed), Model(), near_limits
        self.type = self.random.choice(["int8", "int8", "uint8"])
        self.x = self.input(shape or self.random.choice([[1, *self.sizes(3)], [1, *self.sizes(3)], [1, *self.sizes(2)], [1, 12]]))
        for _ in range(self.random.randint(2, 6)):
            steps = [self.reshape, self.transpose, self.pad, self.slice, self.concatenate, self.binary, self.mean, self.dense]
            if len(self.x.shape) == 4 and self.x.shape[0] == 1:
                steps += [self.conv, self.conv, self.conv, self.pool, self.pool, self.transpose_conv, self.resize]
            if self.x.shape and math.prod(self.x.shape) <= (12 if shape else 150):
                self.x = self.random.choice(steps)(self.x)

    def sizes(self, count, most=4):
        return [self.random.randint(1, most) for _ in range(count)]

    def values(self, count):
        return [self.random.randint(*RANGES[self.type]) for _ in range(count)]

    def quantisation(self, scale):
        return scale * self.random.uniform(0.7, 1.5), self.values(1)[0]

    def input(self, shape):
        return self.model.input(shape, self.type, *self.quantisation(1))

    def weights(self, x, shape, outputs):
        """The weights, the bias, and the output's scale and zero point."""
        w = self.model.tensor(shape, self.type, 0.01, self.values(1)[0] if self.type == "uint8" else 0, self.values(math.prod(shape)))
        bias, gain = [self.random.randint(-900, 900) for _ in range(outputs)], 1.5
        if self.near_limits and self.random.random() < 0.5:
            limit, gain = self.random.choice([(2**31, 1e5), (2**31, 0.01), (2**16, 0.01 / 2**14)])
            bias[0] = self.random.choice([1, -1]) * (limit - self.random.randint(1, 30000))
        return w, bias, *self.quantisation(x.scale * gain)

    def reshape(self, x):
        shape, rest = [1], math.prod(x.shape)
        for _ in range(self.random.choice([0, 1, 2, 2])):
            shape.append(self.random.choice([size for size in range(1, rest + 1) if rest % size == 0]))
            rest //= shape[-1]
        return self.model.reshape(x, [*shape, rest])

    def transpose(self, x):
        return self.model.transpose(x, [0, *self.random.sample(range(1, len(x.shape)), len(x.shape) - 1)])

    def pad(self, x):
        return self.model.pad(x, [[0, 0], *([self.random.choice([0, 0, 1, 2]) for _ in "ab"] for _ in x.shape[1:])])

    def slice(self, x):
        starts = [self.random.randrange(size) // 2 for size in x.shape]
        return self.model.slice(x, [(start - self.random.choice([0, size]), self.random.randint(start + 1, size + 1), self.random.choice([1, 1, 2]))
                                    for start, size in zip(starts, x.shape)])

    def concatenate(self, x):
        axis = self.random.randrange(min(1, len(x.shape) - 1), len(x.shape))
        other = self.model.slice(x, [(self.random.randrange(size) if k == axis else 0, size, 1) for k, size in enumerate(x.shape)])
        return self.model.concatenate(self.random.sample([x, other, x], self.random.randint(2, 3)), axis)

    def binary(self, x):
        shape = [self.random.choice([1, size]) for size in x.shape]
        kind = self.random.randrange(4)
        if kind == 0:
            axis = self.random.randrange(len(shape))
            values = self.values(shape[axis])
            other = self.model.tensor(shape, self.type, *self.quantisation(x.scale), [values[at[axis]] for at in indices(shape)])
        elif kind == 1 and not self.near_limits:
            other = self.input(shape)
        else:
            other = self.model.mean(x, [k for k, size in enumerate(shape) if size == 1] or [0], True, *self.quantisation(x.scale))
        type = self.random.choice(["ADD", "SUB", "MUL"])
        scale = x.scale * other.scale * 90 if type == "MUL" else max(x.scale, other.scale) * 1.5
        return self.model.binary(type, *self.random.sample([x, other], 2), *self.quantisation(scale))

    def mean(self, x):
        axes = self.random.sample(range(len(x.shape)), self.random.randint(1, max(len(x.shape) - 1, 1)))
        keeps = self.random.random() < 0.5
        return self.model.mean(x, axes, keeps, *self.quantisation(x.scale))

    def dense(self, x):
        depth, outputs = self.random.choice([math.prod(x.shape), x.shape[-1]]), self.random.randint(1, 6)
        return self.model.dense(x, *self.weights(x, [outputs, depth], outputs))

    def conv(self, x):
        taps, dilations, is_depthwise = self.sizes(2, 3), self.sizes(2, 2), self.random.random() < 0.4
        outputs = self.random.randint(1, 2) * x.shape[3] if is_depthwise else self.random.randint(1, 4)
        fits = all((k - 1) * d < size for k, d, size in zip(taps, dilations, x.shape[1:]))
        shape = [1, *taps, outputs] if is_depthwise else [outputs, *taps, x.shape[3]]
        return self.model.conv(x, *self.weights(x, shape, outputs), self.sizes(2, 2), dilations, self.random.randint(0, fits), is_depthwise)

    def transpose_conv(self, x):
        taps, strides, padding = self.sizes(2, 3), self.sizes(2, 3), self.random.randint(0, 1)
        sizes = [(n - 1) * s + (k if padding else 1) + self.random.randrange(s) for n, k, s in zip(x.shape[1:], taps, strides)]
        return self.model.transpose_conv(x, *self.weights(x, [2, *taps, x.shape[3]], 2), sizes, strides, padding)

    def pool(self, x):
        if self.random.random() < 0.5:
            return self.model.pool("MAX_POOL_2D", x, self.sizes(2, 6), self.sizes(2, 3), 0)
        taps = [self.random.randint(1, size) for size in x.shape[1:3]]
        return self.model.pool(self.random.choice(["MAX_POOL_2D", "AVERAGE_POOL_2D"]), x, taps, self.sizes(2, 2), 1)

    def resize(self, x):
        return self.model.resize(x, *self.sizes(2, 3))


class RandomChains(ForeignCase):
    def test_values_are_those_of_plain_loops(self):
        for seed in range(int(400 * ROUNDS)):
            with self.subTest(seed=seed):
                chain = Chain(seed)
                file = chain.model.save(self.folder / "chain.tflite")
                decodes = [[chain.values(math.prod(x.shape)) for x in chain.model.inputs] for _ in range(2)]
                lines = self.run_model(file, [[{"shape": x.shape, "data": data} for x, data in zip(chain.model.inputs, one)] for one in decodes])
                for line, inputs in zip(lines, decodes):
                    self.assertEqual(numbers(line["outputs"][0]), {"shape": chain.x.shape, "data": chain.model.run(inputs)[0]})

    def test_the_interpreter_overflows_exactly_where_an_audit_says(self):
        count, outcomes = int(150 * ROUNDS), collections.Counter()
        for seed in range(count):
            with self.subTest(seed=seed):
                chain = Chain(seed, [1, 1, 1, 1], near_limits=True)
                model, file = chain.model, chain.model.save(self.folder / "chain.tflite")
                report = json.loads(self.run_program("audit", file, "--target", "tflite-reference", "--witness-dir", seed, "--format", "json").out)
                outcomes[report["outcome"]] += 1
                least, most = RANGES[chain.type]
                if report["outcome"] == "fails":
                    least = most = numbers(self.load(report["findings"][0]["witness"])["inputs"][0])["data"][0]
                if report["outcome"] != "undetermined":
                    for value in range(least, most + 1):
                        model.run([[value]])
                    self.assertEqual(model.overflowed, report["outcome"] == "fails")
        # It must not pass by never deciding.
        self.assertGreater(outcomes["holds"], count / 3)
        self.assertGreater(outcomes["fails"], count / 20)


if __name__ == "__main__":
    unittest.main()
