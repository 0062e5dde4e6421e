"""A client of polly-jscop. The service decides everything about loops; this package only asks."""

from ._binary import Error
from ._program import Measurement, Program, export
from ._replies import Dependence, Jscop, Node, Step, Verdict
from ._scheduler import scheduler
from ._scop import Scop, load
from ._service import RequestError, Service

__version__ = "0.1.0"

__all__ = [
    "Dependence",
    "Error",
    "Jscop",
    "Measurement",
    "Node",
    "Program",
    "RequestError",
    "Scop",
    "Service",
    "Step",
    "Verdict",
    "export",
    "load",
    "scheduler",
]
