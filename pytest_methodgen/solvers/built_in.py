"""The solvers that need no plugin, by name."""

from functools import partial

from pytest_methodgen.prompts.formats import PLAIN_INSTRUCTIONS, Instructions
from pytest_methodgen.solvers.loop import STRATEGIES, agent_loop
from pytest_methodgen.solvers.protocol import BuiltInSolver
from pytest_methodgen.solvers.single import single_request
from pytest_methodgen.solvers.wording import AGENT_INSTRUCTIONS

BUILT_IN: dict[str, BuiltInSolver] = {
    "single": single_request,
    **{name: partial(agent_loop, name) for name in STRATEGIES},
}


def first_instructions(solver: str) -> Instructions:
    """Return the instructions with which a solver starts, so that its prompt can be shown without running it."""
    return AGENT_INSTRUCTIONS if solver in STRATEGIES else PLAIN_INSTRUCTIONS
