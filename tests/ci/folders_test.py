"""ci/includes and ci/trust/trusted.py, on a copy of the source with one file added."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run_with(script, file, text):
    with tempfile.TemporaryDirectory() as scratch:
        for top in ("whg1", "bounds", "report", "certifier"):
            shutil.copytree(ROOT / top, Path(scratch, top))
        Path(scratch, file).parent.mkdir(exist_ok=True)
        Path(scratch, file).write_text(text + "\n")
        return subprocess.run([sys.executable, ROOT / script, scratch], capture_output=True, text=True)


class Folders(unittest.TestCase):
    def test_an_include_of_an_earlier_folder_passes(self):
        result = run_with("ci/includes", "certifier/check/new.cpp", '#include "certifier/lower/lower.hpp"')
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_what_breaks_the_order_is_named(self):
        for file, header, cause in [
            ("whg1/eval/new.cpp", '"bounds/number.hpp"', "whg1/ may not include"),
            ("report/new.cpp", "<wai/certify.hpp>", "report/ may not include"),
            ("certifier/claims/new.cpp", '"certifier/check/check.hpp"', "may not include"),
            ("certifier/certificate/new.cpp", '"certifier/model/model.hpp"', "may not include"),
            ("certifier/cli/new.cpp", '"tests/support/files.hpp"', "may not include"),
            ("certifier/set/new.cpp", '"../system/files.hpp"', "from the top level"),
            ("certifier/audit/new.cpp", "<chrono>", "may not touch the system"),
            ("certifier/include/wai/new.hpp", "<fmt/format.h>", "only standard headers"),
            ("certifier/loose.cpp", "<vector>", "lies in no folder"),
            ("certifier/unknown/new.cpp", "<vector>", "lies in no folder"),
        ]:
            with self.subTest(file):
                result = run_with("ci/includes", file, f"#include {header}")
                self.assertEqual(result.returncode, 1)
                self.assertRegex(result.stderr, f"^error: {file}:.*{cause}")

    def test_a_new_file_is_trusted_with_its_folder(self):
        def total(file):
            table = run_with("ci/trust/trusted.py", file, "\n" * 99).stdout
            return int(table.split("|")[-2].replace(",", ""))

        self.assertEqual(total("certifier/conditions/new.cpp"), total("certifier/explain/new.cpp") + 100)

    def test_a_new_folder_must_be_declared(self):
        result = run_with("ci/trust/trusted.py", "bounds/unknown/new.cpp", "")
        self.assertEqual(result.returncode, 1)
        self.assertIn("does not say whether bounds/unknown/ is trusted", result.stderr)


if __name__ == "__main__":
    unittest.main()
