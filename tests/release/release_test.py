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
                if "results" in now:
                    # The release had a result for each finding, where there is now one for each rule.
                    self.assertTrue(all("waiCertifyPlace/v1" in one[2] for one in now["results"]))
                    now["results"] = [tuple(one[:2]) for one in now["results"]]
                    then["results"] = list(dict.fromkeys(tuple(one[:2]) for one in then["results"]))
                for case in then.get("cases", []):
                    # The release had a subject for each graph of an audit.
                    case[0] = case[0].removesuffix(", graph graph")
                self.assertEqual(now, then)


if __name__ == "__main__":
    unittest.main()
