"""A certificate that was paired only as the last one left in its folder may be another model's."""

import unittest

from gate_case import GateCase
from harness import graph_set, relu_chain, sha256


class GuessedPair(GateCase):
    def setUp(self) -> None:
        super().setUp()
        self.add_chain("m/ours", 1, "m/vendor.json")
        self.add_chain("m/ours", 2, None)

    def is_not_updated(self, arguments: str) -> None:
        before = self.files("m")
        (refusal,) = (one for one in self.faults("error", f"{arguments} --update") if one["rule"] == "update")
        self.assertIn("--set", refusal["message"])
        self.assertEqual(self.files("m"), before)

    def test_whatever_is_named(self) -> None:
        for arguments in (".", "m", "m/ours.whg1", "m/vendor.json", "m/ours.whg1 m/vendor.json"):
            self.is_not_updated(arguments)

    def test_the_name_of_another_models_certificate(self) -> None:
        for old, new in (("vendor.json", "vendor.cert.json"), ("vendor.cert.json", "cert.json")):
            self.move(f"m/{old}", f"m/{new}")
            self.is_not_updated("m")

    def test_the_claims_and_role_graphs_of_the_pair_stay_too(self) -> None:
        self.move("m/ours.whg1", "m/graph.bin")
        old = sha256(relu_chain(3))
        self.write(f"m/{old}/g.whg1", relu_chain(3))
        entry = graph_set({"g.whg1": "graph.bin"}, name="ours", set_sha256=old, roles=[f"{old}/g.whg1"])
        for name, content in (("m/set.json", entry), ("m/index.json", {"sets": [entry]})):
            self.write(name, content)
            self.is_not_updated("m")
            (self.folder / name).unlink()

    def test_other_pairs_are_still_updated(self) -> None:
        self.add_chain("n/a", 1)
        self.add_chain("n/a", 2, None)
        self.is_not_updated(".")
        self.report("holds", "n")

    def test_the_remedy_names_the_pair(self) -> None:
        command = "wai-certify check m/vendor.json --set m/ours.whg1 --update"
        for arguments in ("m", "m/ours.whg1", "m/vendor.json"):
            self.assertIn(command, self.faults("fails", arguments)[-1]["remedy"])
        self.expect(0, command)
        self.assertEqual(self.load("m/vendor.json")["set_sha256"], sha256(relu_chain(2)))
        self.assertEqual(set(self.files("m")), {"ours.whg1", "vendor.json"})

    def test_the_only_certificate_beside_another_model(self) -> None:
        self.add_chain("m/vendor", 1, None)
        self.move("m/vendor.json", "m/vendor.cert.json")
        before = self.files()
        self.expect(2, "wai-certify check m --set m/ours.whg1 --update",
                    "wai-certify check m/vendor.cert.json --set m/ours.whg1 --update")
        self.assertEqual(self.files(), before)

    def test_a_link_to_another_models_certificate(self) -> None:
        self.add_chain("m/vendor", 1, None)
        self.move("m/vendor.json", "m/vendor.cert.json")
        (self.folder / "m/ours.cert.json").symlink_to("vendor.cert.json")
        for arguments in ("m", "m/ours.whg1"):
            self.is_not_updated(arguments)

    def test_a_pair_by_digest_is_no_guess(self) -> None:
        self.add_chain("m/ours", 2, "m/vendor.json")
        true = self.files()
        self.replace("m/vendor.json", '"hi":"127"', '"hi":"126"')
        self.report("holds", "m --update")
        self.assertEqual(self.files(), true)


if __name__ == "__main__":
    unittest.main()
