"""What the service answers, as typed values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

Jscop = dict[str, Any]


@dataclass(frozen=True)
class Verdict:
    """True if legal. As text, it says what is wrong."""

    kind: Literal["legal", "illegal", "unknown", "unreadable"]
    reason: str = ""
    counterexample: dict[str, Any] | None = None
    step: str | None = None
    """The step of the script from which on the order is not legal."""

    @classmethod
    def from_reply(cls, reply: dict[str, Any]) -> Verdict:
        if "error" in reply:
            return cls("unreadable", reply["error"])
        counterexample = reply.get("counterexample")
        reason = counterexample["message"] if counterexample else reply.get("reason", "")
        return cls(reply["verdict"], reason, counterexample, reply.get("step", {}).get("text"))

    def __bool__(self) -> bool:
        return self.kind == "legal"

    def __str__(self) -> str:
        lines = [": ".join(filter(None, [self.step and f"`{self.step}`", self.kind, self.reason]))]
        found = self.counterexample or {}
        if found.get("parameters"):
            lines.append("with " + ", ".join(f"{k} = {v}" for k, v in found["parameters"].items()))
        for instance in found.get("instances", []):
            phrases = {"oldTime": "ran at", "newTime": "now runs at"}
            times = [f"{text} {instance[key]}" for key, text in phrases.items() if key in instance]
            name = f"{instance['statement']}{instance['coordinates']}"
            lines.append(f"{name} {', and '.join(times)}".rstrip())
        return "\n  ".join(lines)


@dataclass(frozen=True)
class Node:
    """A loop, a statement, or the scope of a private array."""

    kind: Literal["loop", "statement", "private"]
    name: str
    """As a script spells it."""
    counter: str | None
    mark: str | None
    body: tuple[Node, ...]

    @classmethod
    def from_reply(cls, node: dict[str, Any]) -> Node:
        body = tuple(map(cls.from_reply, node["body"]))
        return cls(node["kind"], node["name"], node.get("counter"), node.get("mark"), body)

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in the order of the text."""
        yield self
        for child in self.body:
            yield from child.walk()


@dataclass(frozen=True)
class Step:
    """A step that applies to a loop, with usual arguments and the verdict after it."""

    text: str
    usage: str
    verdict: Verdict

    @classmethod
    def from_reply(cls, entry: dict[str, Any]) -> Step:
        verdict = {key: value for key, value in entry.items() if key != "step"}
        return cls(entry["step"], entry["usage"], Verdict.from_reply(verdict))

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Dependence:
    kind: Literal["RAW", "WAR", "WAW"]
    variable: str
    source: str
    sink: str
    relation: str
    """From source instance to sink instance, as an isl map."""
    distances: tuple[tuple[int | None, ...], ...]
    """One vector for each loop that carries some of it; None where a distance varies."""
    reduction: bool

    @classmethod
    def from_reply(cls, entry: dict[str, Any]) -> Dependence:
        return cls(
            kind=entry["kind"],
            variable=entry["variable"],
            source=entry["source"]["statement"],
            sink=entry["sink"]["statement"],
            relation=entry["relation"],
            distances=tuple(
                tuple(None if step is None else int(step) for step in vector["distance"])
                for vector in entry["vectors"]
            ),
            reduction=entry["reduction"],
        )
