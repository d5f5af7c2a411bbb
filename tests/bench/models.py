"""Seeded models for the benchmark. Each writer takes a path, and a scale for the size."""

import json
import random
import struct
from collections.abc import Iterable
from pathlib import Path

CHANNELS = 320
KERNEL = 5
WEIGHTS = CHANNELS * CHANNELS * KERNEL * KERNEL
CONV, RESCALE, ADD, CLAMP, RELU = 0x01, 0x02, 0x05, 0x0B, 0x0C
CLAMP_TO_8_BITS = struct.pack("<qq", -128, 127)

# An operator's code, how far back each of its input tensors lies, and its parameters.
Node = tuple[int, tuple[int, ...], bytes]


def integers(rng: random.Random, code: str, count: int, lo: int, hi: int) -> bytes:
    return struct.pack(f"<{count}{code}", *(rng.randint(lo, hi) for _ in range(count)))


def requant(rng: random.Random, channels: int, shift: int) -> bytes:
    """Half-up, with a multiplier and a pre bias for each channel."""
    multipliers = integers(rng, "i", channels, 2**14, 2**15)
    biases = integers(rng, "i", channels, -1000, 1000)
    return bytes([1, 1, 2, 1, 4, 4, 0, 0]) + multipliers + bytes([shift]) + biases


def conv(rng: random.Random, channels: int, kernel: int) -> bytes:
    pad = kernel // 2
    shape = struct.pack("<8IB3x", channels, kernel, kernel, 1, 1, pad, pad, 1, 1)
    return shape + requant(rng, channels, 24) + rng.randbytes((channels * kernel) ** 2)


def write_chain(path: Path, channels: int, count: int, nodes: Iterable[Node]) -> None:
    """An unsized WHG1 graph with an 8-bit input, in which node i writes tensor i + 1."""
    with path.open("wb") as file:
        file.write(b"WHG1\1\1\0\0" + struct.pack("<IIHHHxxI4x", count + 1, count, 1, 1, 0, 2**26))
        file.write(bytes(32) + struct.pack("<I", count))
        file.write(struct.pack("<IbBxxqq", channels, -128, 2, -128, 127))
        file.write(struct.pack("<IbBxxqq", channels, -128, 0, 0, 0) * count)
        for output, (code, back, parameters) in enumerate(nodes, 1):
            tensors = [output - distance for distance in back] + [output]
            file.write(struct.pack(f"<BBBx{len(tensors)}I", code, len(back), 1, *tensors))
            file.write(struct.pack("<I", len(parameters)) + parameters)


def write_conv_graph(path: Path, scale: float) -> None:
    rng = random.Random(1)
    layers = round(50 * scale)

    def layer() -> list[Node]:
        return [(CONV, (1,), conv(rng, CHANNELS, KERNEL)), (CLAMP, (1,), CLAMP_TO_8_BITS)]

    write_chain(path, CHANNELS, 2 * layers, (node for _ in range(layers) for node in layer()))


def write_residual_blocks(path: Path, scale: float) -> None:
    """100,000 nodes, in blocks of five on four channels."""
    rng = random.Random(2)
    blocks = round(20_000 * scale)

    def block() -> list[Node]:
        return [
            (CONV, (1,), conv(rng, 4, 1)),
            (RELU, (1,), b""),
            (ADD, (1, 3), b""),
            (RESCALE, (1,), requant(rng, 4, 15)),
            (CLAMP, (1,), CLAMP_TO_8_BITS),
        ]

    write_chain(path, 4, 5 * blocks, (node for _ in range(blocks) for node in block()))


def write_relus(path: Path, scale: float) -> None:
    """100,000 nodes with the shortest certificate, against which fixed costs weigh the most."""
    count = round(100_000 * scale)
    write_chain(path, 4, count, [(RELU, (1,), b"")] * count)


def write_whm1(path: Path, scale: float) -> None:
    rng = random.Random(3)
    pairs = round(25 * scale)
    with path.open("wb") as file:
        file.write(b"WHM1" + struct.pack("<4I", 12, 24, 28, 2 * pairs))
        for _ in range(pairs):
            file.write(struct.pack("<B6I", 0, CHANNELS, CHANNELS, KERNEL, 2, 2, 1))
            file.write(rng.randbytes(2 * WEIGHTS))
            file.write(integers(rng, "q", CHANNELS, 2**9, 2**10))
            file.write(integers(rng, "q", CHANNELS, -4096, 4096))
            file.write(struct.pack("<BI", 2, CHANNELS))
            file.write(struct.pack(f"<{CHANNELS**2}i", *rng.randbytes(CHANNELS**2)))
            file.write(integers(rng, "q", CHANNELS, 2**22, 2**24))


def synth_layer(rng: random.Random, channels: int, shift: int) -> str:
    weights = memoryview(rng.randbytes((channels * KERNEL) ** 2)).cast("b").tolist()
    shape = {"in_ch": channels, "out_ch": channels, "k": KERNEL, "stride": 2, "pad": 2}
    biases = [rng.randint(-1000, 1000) for _ in range(channels)]
    return json.dumps(shape | {"shift": shift, "relu": True, "bias": biases, "weight": weights})


def write_int_synth(path: Path, scale: float) -> None:
    rng = random.Random(4)
    with path.open("w") as file:
        for index in range(round(10 * scale)):
            file.write((", " if index else '{"layers": [') + synth_layer(rng, CHANNELS, 17))
        file.write("]}")


def write_small_sets(folder: Path, scale: float) -> None:
    """Sets of three 8-channel layers, each in a folder of its own."""
    rng = random.Random(5)
    manifest = {
        "capability": "wai.neural.int_synth",
        "lowering": "int_synth/1",
        "members": {"int_synth.json": "int_synth.json"},
    }
    for index in range(round(1000 * scale)):
        home = folder / str(index)
        home.mkdir(parents=True)
        layers = ", ".join(synth_layer(rng, 8, 11) for _ in range(3))
        (home / "int_synth.json").write_text(f'{{"layers": [{layers}]}}')
        (home / "set.json").write_text(json.dumps(manifest))
