"""An option with an empty value, as an unset shell variable gives, is a usage error."""

import unittest

from harness import FIXTURES, Case, relu_chain
from json_inputs import CONFORMANCE

OUTPUT = ["-o", "--output"]
COSTS = ["--max-operations", "--max-memory", "--max-output"]
SEARCH = ["--time-limit", "--seed"]

# A command, words with which it holds, and each of its options that takes a value.
COMMANDS = [
    ("", "model", [*OUTPUT, "--require", "--emit-graphs", "--listing", "--capability", "--root"]),
    ("certify", "model", OUTPUT),
    ("check", "model", [*OUTPUT, "--set", "--require", "--root", "--exclude", "--capability",
                        "--listing", "--format"]),
    ("explain", "model --tight", [*OUTPUT, *SEARCH, "--node", "--format", "--capability", "--root"]),
    ("audit", "g.whg1 --target acc32", [*OUTPUT, *SEARCH, "--target", "--certificate", "--witness-dir",
                                        "--format", "--capability", "--root"]),
    ("run", "g.whg1 --input in.json", [*OUTPUT, *COSTS, "-i", "--input", "--scalar", "--role",
                                       "--npy-dir", "--capability", "--root"]),
    ("conformance", "relu.jsonl", [*OUTPUT, *COSTS, "--root", "--format", "--write"]),
    ("targets", "fp32", OUTPUT),
]


class EmptyValue(Case):
    def setUp(self) -> None:
        super().setUp()
        self.copy(FIXTURES / "example", "model")
        self.write("g.whg1", relu_chain())
        self.write("in.json", {"inputs": [{"shape": [1, 1, 1], "data": [1]}]})
        self.write("relu.jsonl", (CONFORMANCE / "vectors/relu.jsonl").read_bytes())

    def is_usage_error(self, line: str, option: str) -> None:
        self.assertEqual(self.refuses_and_changes_nothing(line, option, "empty").out, "")

    def test_each_option_of_each_command(self) -> None:
        for command, words, options in COMMANDS:
            self.expect(0, f"wai-certify {command} {words}")
            for option in options:
                lines = [f"{words} {option} ''"] + [f"{option}= {words}"] * option.startswith("--")
                for line in lines:
                    with self.subTest(f"{command} {line}"):
                        self.is_usage_error(f"wai-certify {command} {line}", option)

    def test_the_next_word_is_not_taken_for_the_output(self) -> None:
        self.is_usage_error("wai-certify check --output= g.whg1 model", "--output")

    def test_the_next_word_is_not_left_out_of_the_check(self) -> None:
        self.write("broken/a.whg1", relu_chain())
        self.is_usage_error("wai-certify check model --exclude= broken", "--exclude")

    def test_the_next_option_is_not_taken_for_the_value(self) -> None:
        self.refuses("wai-certify check model --exclude $UNSET --no-model", "--exclude: its value is missing")

    def test_as_the_last_word(self) -> None:
        self.is_usage_error("wai-certify model --output=", "--output")

    def test_among_other_values_of_the_option(self) -> None:
        self.is_usage_error("wai-certify check model --exclude a --exclude '' --exclude b", "--exclude")

    def test_nothing_is_updated_first(self) -> None:
        self.is_usage_error("wai-certify check . --update -o ''", "-o")

    def test_a_value_may_end_in_an_equals_sign(self) -> None:
        self.expect(0, "wai-certify model --output=a= && wai-certify model -o b=")
        self.assertEqual([self.read("a="), self.read("b=")], [self.read("model/cert.json")] * 2)


if __name__ == "__main__":
    unittest.main()
