"""A SCoP with the schedule that it has so far."""

from __future__ import annotations

import copy
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from ._binary import Error, StrPath
from ._replies import Dependence, Jscop, Node, Step, Verdict
from ._service import Service

# Well within the service's limits on the number of candidates and the size of a body.
_BATCH = 128


@dataclass(frozen=True)
class _State:
    start: Jscop
    """What the script applies to: the original, or a scheduler's answer."""
    script: str
    result: Jscop | None
    verdict: Verdict
    notes: tuple[str, ...] = ()
    answer: str | None = None


class Scop:
    """It never changes: `transform`, `optimize` and `undo` give new ones."""

    def __init__(self, jscop: Jscop, service: Service | None = None, file_name: str = "") -> None:
        self.original = jscop
        self.service = service or Service()
        self.file_name = file_name
        """The name under which a build looks for its schedule."""
        self._history: tuple[_State, ...] = (_State(jscop, "", jscop, Verdict("legal")),)

    def __repr__(self) -> str:
        return f"<Scop {self.name!r}, {self.verdict.kind} after {self.script!r}>"

    @property
    def name(self) -> str:
        return str(self.original.get("name", ""))

    @property
    def verdict(self) -> Verdict:
        return self._history[-1].verdict

    @property
    def script(self) -> str:
        """The steps since the original, or since the last `optimize`."""
        return self._history[-1].script

    @property
    def notes(self) -> tuple[str, ...]:
        """What the last scheduler or `auto` did."""
        return self._history[-1].notes

    @property
    def chosen_script(self) -> str | None:
        """The steps that the last scheduler or script came to, with `auto` spelled out."""
        return self._history[-1].answer

    @property
    def jscop(self) -> Jscop:
        """A copy of the file with the present schedule, which must be legal."""
        return copy.deepcopy(self._legal())

    def transform(self, steps: str | Step) -> Scop:
        """Applies more steps. An illegal result is no error, and a later step may repair it."""
        if not self.script:
            self._legal()
        script = "\n".join(filter(None, [self.script, str(steps)]))
        start = self._history[-1].start
        reply = self.service.request("/v1/optimize", {"jscop": start, "script": script})
        return self._after(start, script, reply)

    def optimize(self, *schedulers: str, **options: object) -> Scop:
        """The best answer of these schedulers, by default of `tuned`. `options` are the API's."""
        request: dict[str, Any] = {"jscop": self._legal(), "options": options}
        if schedulers:
            request["scheduler"] = schedulers
        reply = self.service.request("/v1/optimize", request)
        return self._after(reply.get("jscop", request["jscop"]), "", reply)

    def undo(self) -> Scop:
        """As it was before the last `transform` or `optimize`."""
        if len(self._history) == 1:
            raise Error("there is nothing to undo")
        return self._with(self._history[:-1])

    def tree(self) -> tuple[Node, ...]:
        """The outermost loops and statements."""
        return tuple(map(Node.from_reply, self._ask_scripted("/v1/tree")["body"]))

    def loops(self) -> list[Node]:
        """All loops, in the order of the text."""
        return [node for root in self.tree() for node in root.walk() if node.kind == "loop"]

    def steps(self, loop: str | Node) -> list[Step]:
        """The steps that apply to a loop, legal or not."""
        reply = self._ask_scripted("/v1/steps", loop=loop if isinstance(loop, str) else loop.name)
        return list(map(Step.from_reply, reply["steps"]))

    def dependences(self, analysis: Literal["value", "memory"] = "value") -> list[Dependence]:
        request = {"jscop": self._legal(), "analysis": analysis}
        reply = self.service.request("/v1/dependences", request)
        if "dependences" not in reply:
            raise Error(reply["reason"])
        return list(map(Dependence.from_reply, reply["dependences"]))

    def code(self) -> str:
        """The loops as C."""
        return str(self.service.request("/v1/loops", {"jscop": self._legal()})["code"])

    def validate(self, candidate: Jscop | Scop) -> Verdict:
        """Judges a file of your own making against the original."""
        request = {"original": self.original, "candidate": _file_of(candidate)}
        return Verdict.from_reply(self.service.request("/v1/validate", request))

    def validate_many(self, candidates: Iterable[Jscop | Scop]) -> list[Verdict]:
        """The same in batches. A candidate that cannot be read spoils no other."""
        files = map(_file_of, candidates)
        verdicts: list[Verdict] = []
        while batch := list(islice(files, _BATCH)):
            request = {"original": self.original, "candidates": batch}
            results = self.service.request("/v1/validate/batch", request)["results"]
            verdicts += map(Verdict.from_reply, results)
        return verdicts

    def adopt(self, candidate: Jscop) -> Scop:
        """Goes on from a file of your own making, with the verdict on it."""
        verdict = self.validate(candidate)
        start = copy.deepcopy(candidate) if verdict else self._history[-1].start
        state = _State(start, "", start if verdict else None, verdict)
        return self._with((*self._history, state))

    def save(self, path: StrPath) -> None:
        text = json.dumps(self._legal(), indent=2) + "\n"
        partial = Path(f"{os.fspath(path)}.{os.getpid()}.partial")
        partial.write_text(text)
        partial.replace(path)

    def _answer(self) -> Jscop:
        """For a scheduler to print: the script if that says it all, so that a step gets the blame."""
        state = self._history[-1]
        if state.start is self.original and (state.script or state.verdict):
            return {**self.original, "script": state.script}
        return self._legal()

    def _legal(self) -> Jscop:
        result = self._history[-1].result
        if result is None:
            raise Error(f"{self.name} has no legal schedule: {self.verdict}")
        return result

    def _ask_scripted(self, path: str, **more: str) -> dict[str, Any]:
        request = {"jscop": self._history[-1].start, "script": self.script, **more}
        return self.service.request(path, request)

    def _after(self, start: Jscop, script: str, reply: dict[str, Any]) -> Scop:
        verdict, notes = Verdict.from_reply(reply), tuple(reply["notes"])
        state = _State(start, script, reply.get("jscop"), verdict, notes, reply.get("script"))
        return self._with((*self._history, state))

    def _with(self, history: tuple[_State, ...]) -> Scop:
        other = copy.copy(self)
        other._history = history
        return other


def _file_of(candidate: Jscop | Scop) -> Jscop:
    return candidate._legal() if isinstance(candidate, Scop) else candidate


def load(path: StrPath, service: Service | None = None) -> Scop:
    """Reads a JSCoP file."""
    try:
        jscop = json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise Error(f"{path}: this is not JSON: {error}") from None
    return Scop(jscop, service, Path(path).name)
