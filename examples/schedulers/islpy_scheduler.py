"""A scheduler on islpy: reads JSCoP on standard input, and writes it back rescheduled."""

import json
import sys
from typing import Any

import islpy as isl

Jscop = dict[str, Any]


def reschedule(scop: Jscop) -> Jscop:
    """Order the statements so that every dependence is kept, and is as short as can be."""
    instances = isl.UnionSet("{ }")
    for statement in scop["statements"]:
        instances = instances.union(isl.UnionSet(statement["domain"]))
    dependences = isl.UnionMap("{ }")
    for dependence in scop["dependences"]:
        dependences = dependences.union(isl.UnionMap(dependence["relation"]))

    constraints = isl.ScheduleConstraints.on_domain(instances)
    constraints = constraints.set_validity(dependences).set_proximity(dependences)
    scop["schedTree"] = constraints.compute_schedule().to_str()
    for statement in scop["statements"]:
        statement.pop("schedule", None)
    scop["notes"] = ["ordered by isl's scheduler through islpy"]
    return scop


if __name__ == "__main__":
    json.dump(reschedule(json.load(sys.stdin)), sys.stdout)
