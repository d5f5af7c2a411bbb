"""Each command still gives what the release gave, and reads the files that the release wrote."""

import json
import unittest

from stable import RELEASE, ReleaseCase, commands


class Release(ReleaseCase):
    maxDiff = None

    def test_each_command(self) -> None:
        recorded = [json.loads(line) for line in (RELEASE / "results.jsonl").read_text().splitlines()]
        for (kind, line), then in zip(commands(), recorded, strict=True):
            with self.subTest(line):
                now = self.result_of(kind, line)
                # A later version may add members.
                self.assertEqual(set(then.pop("members", [])) - set(now.pop("members", [])), set())
                if "findings" in now:
                    # The release named its rewrites in a section only.
                    now["findings"] = [one for one in now["findings"] if one["rule"] != "rewrite"]
                self.assertEqual(now, then)


if __name__ == "__main__":
    unittest.main()
