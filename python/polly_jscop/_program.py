"""Exporting a program's SCoPs, and building and timing it with other schedules."""

import json
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from ._binary import Error, StrPath, binary, run
from ._scop import Scop, load
from ._service import Service

_TIME_LINE = re.compile(r"^seconds: ([0-9.]+(?:e[-+]?[0-9]+)?)$\n?", re.MULTILINE)
_COMPILERS = {
    "c++": (".cc", ".cpp", ".cxx", ".c++", ".C", ".ii"),
    "fc": (".f", ".for", ".f90", ".f95", ".f03", ".f08"),
}


@dataclass(frozen=True)
class Measurement:
    times: tuple[float, ...]
    """Of each run: the sum of its `seconds: T` lines, or else its whole time."""
    output: str
    """Standard output and then standard error, without those lines."""

    @property
    def seconds(self) -> float:
        return min(self.times)


class Program:
    """A C, C++ or Fortran file, compiled with -O3 and then `flags`.

    `link` has what only the link needs, such as other sources and libraries. `options` are
    those of `polly-jscop cc` itself, such as `--parallel`.
    """

    def __init__(
        self,
        source: StrPath,
        flags: Sequence[str] = (),
        link: Sequence[StrPath] = ("-lm",),
        options: Sequence[str] = (),
        service: Service | None = None,
    ) -> None:
        self.source = Path(source).absolute()
        self.flags = tuple(flags)
        self.link = tuple(link)
        self.options = tuple(options)
        self.service = service

    @cached_property
    def scops(self) -> list[Scop]:
        """In the order of the source."""
        with TemporaryDirectory() as folder:
            events, _ = run(
                [binary(), "export", self.source, "-o", folder, "--json", "--", *self.flags]
            )
            files = [event["file"] for event in json.loads(events) if event["event"] == "exported"]
            return [load(file, self.service) for file in files]

    def scop(self, name: str) -> Scop:
        """By its name, such as `matmul.0`, or by its function if that has only one."""
        found = [scop for scop in self.scops if name in (scop.name, scop.name.rpartition(".")[0])]
        if len(found) != 1:
            names = ", ".join(scop.name for scop in self.scops) or "none"
            raise Error(f"{self.source}: `{name}` does not name one SCoP; there are {names}")
        return found[0]

    def build(self, output: StrPath, *scops: Scop) -> Path:
        """Links the program with these schedules, and with the default for its other SCoPs."""
        suffixes = {self.source.suffix, self.source.suffix.lower()}
        compiler = next((name for name, known in _COMPILERS.items() if suffixes & {*known}), "cc")
        own = {scop.name: scop.file_name for scop in self.scops}
        with TemporaryDirectory() as folder:
            for scop in scops:
                if scop.name not in own:
                    raise Error(f"{self.source} has no SCoP `{scop.name}`")
                scop.save(Path(folder, own[scop.name]))
            ours = [binary(), compiler, *self.options, "--strict", "--schedules", folder]
            run([*ours, "-O3", *self.flags, self.source, *self.link, "-o", output])
        return Path(output).absolute()

    def measure(
        self, *scops: Scop, runs: int = 3, arguments: Sequence[str] = (), timeout: float = 600
    ) -> Measurement:
        """Builds and runs the program. A SCoP as it was exported keeps its original loops."""
        if runs < 1:
            raise Error("there must be at least one run")
        times = []
        with TemporaryDirectory() as folder:
            program = self.build(Path(folder, "program"), *scops)
            for _ in range(runs):
                start = time.perf_counter()
                streams = run([program, *arguments], timeout)
                elapsed = time.perf_counter() - start
                own = [float(found) for text in streams for found in _TIME_LINE.findall(text)]
                times.append(sum(own) if own else elapsed)
        return Measurement(tuple(times), "".join(_TIME_LINE.sub("", text) for text in streams))


def export(
    source: StrPath, flags: Sequence[str] = (), service: Service | None = None
) -> list[Scop]:
    """The SCoPs of a source, .ll or .bc file."""
    return Program(source, flags, service=service).scops
