"""What the tests of .tflite models share."""

from harness import FIXTURES, ROOT, SANITIZED

OWN = FIXTURES / "tflite"
SHARED = ROOT.parent / "shared" / "tflite"
# The reference data holds all that the fixtures do.
DATA = SHARED if SHARED.is_dir() and not SANITIZED else OWN
EXAMPLE = OWN / "example.tflite"
RANGES = {"int8": (-128, 127), "uint8": (0, 255), "int16": (-32768, 32767)}


def channels_first(tensor):
    _, height, width, channels = tensor["shape"]
    data = [value for channel in range(channels) for value in tensor["data"][channel::channels]]
    return {"shape": [channels, height, width], "data": data}
