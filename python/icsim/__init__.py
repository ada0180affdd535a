"""Runs the icsim program from Python.

    result = icsim.run("hgx_h100_tp8", set={"workload.parallel.tp": 4})
    print(result["runs"][0]["time_s"])

The package finds the program through the variable ICSIM, or else on PATH.
"""

from icsim._commands import Scenario, plan, run, sweep
from icsim._errors import CannotFinishError, IcsimError, IcsimWarning, InputError
from icsim._result import Result

__all__ = [
    "CannotFinishError",
    "IcsimError",
    "IcsimWarning",
    "InputError",
    "Result",
    "Scenario",
    "plan",
    "run",
    "sweep",
]
