"""Writes the release's part of fixtures/release/ again. The argument is a build of that release."""

import json
import shutil
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "inputs"))

from stable import RELEASE, ReleaseCase, commands

WITNESSES = {"single": "int16-517-terms.whg1 --target acc32",
             "list": "window-padded.whg1 --target targets/tosa-int8.json",
             "state": "running-sum.whg1 --target inputs/narrow.json"}


def write_files(case: ReleaseCase) -> None:
    case.expect(0, "rm -rf targets witnesses graphs/*.cert.json */cert.json set/*/ ops-conformance/certificates/*/ && "
                   "find ops-conformance/certificates -type f ! -name index.json -delete")
    case.expect(0, "wai-certify check example set graphs ops-conformance --update")
    case.expect(1, "wai-certify past-64-bits -o past-64-bits/cert.json")
    for line in case.expect(0, "wai-certify targets").out.splitlines():
        name = line.split()[0]
        case.write(f"targets/{name}.json", case.expect(0, f"wai-certify targets {name}").out)
    for name, words in WITNESSES.items():
        case.expect(1, f"wai-certify audit graphs/{words} --witness-dir witnesses/{name}")
    shutil.rmtree(RELEASE)
    for name, content in case.files().items():
        (RELEASE / name).parent.mkdir(parents=True, exist_ok=True)
        (RELEASE / name).write_bytes(content)


def main() -> None:
    case = ReleaseCase()
    try:
        case.setUp()
        write_files(case)
        case.setUp()
        results = [case.result_of(kind, line) for kind, line in commands()]
    finally:
        case.doCleanups()
    (RELEASE / "results.jsonl").write_text("".join(json.dumps(one, separators=(",", ":")) + "\n" for one in results))


if __name__ == "__main__":
    main()
