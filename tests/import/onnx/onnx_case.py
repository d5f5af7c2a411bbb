"""What the tests of ONNX models share."""

from foreign_case import ForeignCase, interval
from harness import FIXTURES, ROOT, SANITIZED

OWN = FIXTURES / "onnx"
SHARED = ROOT.parent / "shared" / "onnx"
# The reference data holds all that the fixtures do.
DATA = SHARED if SHARED.is_dir() and not SANITIZED else OWN
CASES = OWN / "cases"
EXAMPLE = OWN / "example.onnx"


def leaving_out(types):
    return [word for type in types for word in ("--leave-out", type)]


class OnnxCase(ForeignCase):
    def certified_sums(self, model):
        """By operator and key, the interval of each node."""
        sums = {}
        for node in self.report("explain", model)["graphs"][0]["nodes"]:
            for key in {"conv.acc", "convT.acc"} & set(node["intermediates"]):
                sums.setdefault((node["origin"]["operator"], key), []).append(interval(node["intermediates"][key]["certified"]))
        return sums

    def cuts_of(self, model):
        findings = self.report("audit", model, "--target", "acc64", status=3)["findings"]
        return sorted({one["origin"]["type"] for one in findings if one["rule"] == "not-imported"})
