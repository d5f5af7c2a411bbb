"""The workshop's programs with some objects compiled anew, in a folder of their own."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from workshop import PROGRAM, Test, Workshop

MOST_MEMORY = 6 << 30


class Worker:
    def __init__(self, workshop: Workshop, name: str, flags: tuple[str, ...] = ()) -> None:
        self.workshop = workshop
        self.folder = workshop.build / name
        self.flags = flags  # for the compiler and the linker
        self.start_afresh()

    def start_afresh(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        (self.folder / "tests").mkdir(parents=True)
        self.objects: dict[str, Path] = {}  # by source
        self.linked: set[str] = set()

    def change(self, file: str, text: str) -> None:
        """What is compiled from now on sees this text in the file. The workshop's stays as it is."""
        (self.folder / file).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / file).write_text(text)

    def compile(self, sources: list[str], *flags: str) -> bool:
        """As one unit, whose object takes the place of the workshop's. False if it does not compile."""
        unit = self.folder / f"unit-{sources[0].replace('/', '-')}"
        unit.write_text("".join(f'#include "{source}"\n' for source in sources))
        self.objects |= dict.fromkeys(sources, unit.with_suffix(".o"))
        self.linked = set()
        command = [*self.workshop.compiler(sources[0]), *self.flags, *flags, "-iquote", str(self.folder),
                   "-c", str(unit), "-o", str(unit.with_suffix(".o"))]
        return subprocess.run(command, cwd=self.workshop.build, capture_output=True).returncode == 0

    def link(self, program: str) -> Path:
        """The new objects stand first, so the linker takes no other copy of their code."""
        if program not in self.linked:
            command, first = self.workshop.links[program], dict.fromkeys(self.flags)
            for source, new in self.objects.items():
                original = self.workshop.object_of(source)
                if program == PROGRAM or original not in self.workshop.links[PROGRAM]:
                    command = command.replace(f" {original} ", " ")
                    first[str(new)] = None
            command = command.replace(f" -o {program} ", f" -o {self.folder / program} ")
            command = re.sub(r" -\S", rf" {' '.join(first)}\g<0>", command, count=1)
            subprocess.run(command, shell=True, cwd=self.workshop.build, check=True)
            self.linked.add(program)
        return self.folder / program

    def seconds_to_pass(self, test: Test, most_seconds: int = 3600) -> float | None:
        """Of processor time, which a busy machine does not use up. None if the test fails or loops."""
        program = str(self.link(test.program))
        command = ([*test.script, program, "--failfast"] if test.script
                   else [program, f"--source-file=*{test.source}", "--abort-after=1"])
        limits = ["prlimit", f"--cpu={most_seconds}", f"--as={MOST_MEMORY}", "--core=0"]
        environment = {"PYTHONPATH": test.python_path, "WAI_TEST_PROGRAM": str(self.link(PROGRAM))}
        with tempfile.TemporaryDirectory() as scratch, subprocess.Popen(
            limits + command, cwd=scratch, env={**os.environ, **environment, "TMPDIR": scratch},
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, process_group=0,
        ) as process:
            # doctest can deadlock in reporting a crash, so its first word of failure is enough.
            if any(b" ERROR: " in line for line in process.stdout or []):
                os.killpg(process.pid, signal.SIGKILL)
                return None
            _, status, usage = os.wait4(process.pid, 0)
            return usage.ru_utime + usage.ru_stime if status == 0 else None
