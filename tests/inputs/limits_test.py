"""Each limit of docs/limits.md: one past it is refused by name in 1 GB of address space."""

import json
import os
import struct
import unittest

from harness import (FIXTURES, LIMITED, SETS, Case, graph_set, relu_chain, unless_sanitized,
                     wide_conv)

GIB = 2**30


def padded(side: int, nodes: int) -> bytes:
    """A graph that pads its input to side x side, and then again at each further node."""
    records = (struct.pack("<4B4I", 0x0E, 1, 1, 0, node, node + 1, 4, side) for node in range(nodes))
    return relu_chain(nodes)[:-16 * nodes] + b"".join(records)


class Limits(Case):
    def sparse(self, name: str, start: bytes, size: int) -> None:
        os.truncate(self.write(name, start), size)

    def test_file_size(self) -> None:
        self.sparse("g.whg1", relu_chain(), 4 * GIB + 1)
        self.write("set.json", graph_set({"g.whg1": "g.whg1"}))
        for model in ("g.whg1", "set.json", "- < g.whg1"):
            self.refuses(f"{LIMITED}wai-certify {model}", "limit of 4 GiB")

    def test_json_size(self) -> None:
        self.copy(FIXTURES / "example")
        self.sparse("int_synth.json", b'{"layers": [', 2 * GIB + 1)
        for model in ("int_synth.json", "set.json"):
            self.refuses(f"{LIMITED}wai-certify {model}", "limit of 2 GiB for JSON")

    def test_nesting(self) -> None:
        self.copy(FIXTURES / "example")
        start = (self.folder / "set.json").read_text().rstrip()[:-1] + ', "notes": '
        self.write("set.json", start + "[" * 511 + "]" * 511 + "}")
        self.expect(0, f"{LIMITED}wai-certify .")
        for notes in ("[" * 512 + "]" * 512, '{"a":' * 1_000_000, "[" * 1_000_000):
            self.write("set.json", start + notes + "}")
            self.refuses(f"{LIMITED}wai-certify .", "limit of 512")

    @unless_sanitized
    def test_members(self) -> None:
        self.write("g", relu_chain())
        self.write("set.json", graph_set({f"{i}.whg1": "g" for i in range(65536)}))
        self.expect(0, f"{LIMITED}wai-certify . > /dev/null", "65536 graphs")
        self.write("set.json", graph_set({f"{i}.whg1": "g" for i in range(65537)}))
        self.refuses(f"{LIMITED}wai-certify .", "limit is 65536")

    @unless_sanitized
    def test_many_large_members_need_few_threads(self) -> None:
        self.copy(FIXTURES / "example")
        names = [f"unused{i}" for i in range(150)]
        for name in names:
            self.sparse(name, b"", 2**20 + 1)
        self.change("set.json", members=self.load("set.json")["members"] | dict(zip(names, names)))
        self.expect(0, f"{LIMITED}wai-certify .")

    def test_names_and_paths(self) -> None:
        self.write("g", relu_chain())
        self.write("set.json", graph_set({"a" * 4090 + ".whg1": "g"}, name="a" * 4095))
        self.expect(0, "wai-certify .")
        long = "a" * 4096
        for manifest in (graph_set({long: "g"}), graph_set({"g.whg1": long}),
                         graph_set({"g.whg1": "g"}, name=long),
                         graph_set({"g.whg1": "g"}, roles=[long])):
            self.write("set.json", manifest)
            self.refuses(f"{LIMITED}wai-certify .", "limit of 4095 bytes")

    def test_the_cost_of_a_decode(self) -> None:
        for side, copies, words in [(2**13, 200, "operations"), (2**13, 1, "--max-")]:
            self.write("g.whg1", padded(side, copies))
            self.write("in.json", {"inputs": [{"shape": [1, 1, 1], "data": [1]}]})
            self.refuses(f"{LIMITED}wai-certify run g.whg1 --input in.json", "limit is", words)

    def test_nodes(self) -> None:
        start = bytearray(relu_chain())
        struct.pack_into("<2I", start, 8, 2_000_002, 2_000_001)
        self.sparse("g.whg1", bytes(start), 44 * 2_000_001 + 92)
        self.refuses(f"{LIMITED}wai-certify g.whg1", "limit is 2000000")

    @unless_sanitized
    def test_layers(self) -> None:
        layer = {"in_ch": 1, "out_ch": 1, "k": 1, "stride": 1, "pad": 0, "weight": [1], "bias": [0]}
        self.write("w.json", '{"layers": [' + ",".join([json.dumps(layer)] * 500_001) + "]}")
        self.refuses(f"{LIMITED}wai-certify w.json", "limit of 500000")
        self.copy(SETS / "whm1_splat_0")
        self.write("g_s.whm", struct.pack("<4s4I", b"WHM1", 8, 0, 0, 500_001) + b"\3" * 500_001)
        self.refuses(f"{LIMITED}wai-certify .", "limit of 500000")

    def test_repeats(self) -> None:
        self.write("g", relu_chain(1000))
        self.write("set.json", graph_set({f"{i}.whg1": "g" for i in range(1000)}))
        self.refuses(f"{LIMITED}wai-certify .", "limit of 64 MiB of repeats")

    def test_repeats_that_would_fill_a_disk_or_take_hours(self) -> None:
        self.write("g", wide_conv(2**22))
        self.write("set.json", graph_set({f"{i}.whg1": "g" for i in range(1100)}))
        self.refuses(f"{LIMITED}wai-certify . --emit-graphs out", "limit of 1024 MiB")
        for command in ("explain .", "audit . --target acc32"):
            self.refuses(f"{LIMITED}wai-certify {command}", "limit of 16 MiB")
        self.assertFalse((self.folder / "out").exists())

    @unless_sanitized
    def test_the_fifth_role_of_a_file_may_repeat_16_mib(self) -> None:
        self.write("set.json", graph_set({f"{i}.whg1": "g" for i in range(5)}))
        for past, status in [(0, 0), (1, 2)]:
            self.write("g", wide_conv(2**24 - len(wide_conv(0)) + past))
            self.expect(status, f"{LIMITED}wai-certify explain .")

    def test_findings_shown(self) -> None:
        self.write("g.whg1", relu_chain(1000))
        self.expect(0, "wai-certify g.whg1 | sed s/127/126/g > g.cert.json")
        shown = self.expect(1, f"{LIMITED}wai-certify check .", "more findings")
        self.assertLess(len(shown.out.splitlines()), 40)
        for i in range(300):
            self.write(f"many/{i}.whg1", relu_chain())
        shown = self.expect(1, f"{LIMITED}wai-certify check many", "300 failing", "200 more")
        self.assertEqual(shown.out.count("- no certificate was found"), 100)

    @unless_sanitized
    def test_differences_listed(self) -> None:
        self.write("g.whg1", relu_chain(30_000))
        self.expect(0, "wai-certify g.whg1 | sed s/127/126/g > g.cert.json")
        report = json.loads(self.expect(1, f"{LIMITED}wai-certify check . --format json").out)
        self.assertIn(len(report["findings"]), range(50_000, 50_010))

    @unless_sanitized
    def test_running_out_of_memory(self) -> None:
        self.sparse("g.whg1", relu_chain(), 2 * GIB)
        self.write("set.json", graph_set({"g.whg1": "g.whg1"}))
        for line in ("wai-certify g.whg1", "wai-certify set.json", "wai-certify check ."):
            self.assertEqual(self.refuses(LIMITED + line, "out of memory").out, "")
        self.refuses("ulimit -v 200000; wai-certify <(yes)", "out of memory")

    @unless_sanitized
    def test_any_shortage_of_memory_is_exit_2_or_the_right_answer(self) -> None:
        self.write("g.whg1", wide_conv(2**23))
        self.write("chain.whg1", relu_chain(5000))
        self.write("set.json", graph_set({"a.whg1": "g.whg1", "b.whg1": "chain.whg1"}))
        whole = self.expect(0, "wai-certify .").out
        statuses = set()
        for kib in range(18_000, 70_000, 2000):
            # Below some size the system cannot even start the program.
            if self.shell(f"ulimit -v {kib}; wai-certify --version").status == 0:
                result = self.shell(f"ulimit -v {kib}; wai-certify .")
                self.assertTrue(result[:2] in [(0, whole), (2, "")], f"{kib}: {result.err}")
                statuses.add(result.status)
        self.assertEqual(statuses, {0, 2})


if __name__ == "__main__":
    unittest.main()
