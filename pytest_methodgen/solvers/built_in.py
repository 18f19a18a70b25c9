"""The solvers that need no plugin, by name."""

from functools import partial

from pytest_methodgen.prompts.formats import Instructions
from pytest_methodgen.prompts.statements import plain_instructions
from pytest_methodgen.records import Task
from pytest_methodgen.solvers.loop import STRATEGIES, agent_loop
from pytest_methodgen.solvers.protocol import BuiltInSolver
from pytest_methodgen.solvers.single import single_request
from pytest_methodgen.solvers.wording import in_steps

BUILT_IN: dict[str, BuiltInSolver] = {
    "single": single_request,
    **{name: partial(agent_loop, name) for name in STRATEGIES},
}


def first_instructions(solver: str, task: Task) -> Instructions:
    """Return the instructions with which a solver starts, so that its prompt can be shown without running it."""
    return in_steps(task) if solver in STRATEGIES else plain_instructions(task)
