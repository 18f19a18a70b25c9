"""The agent loop, with a scripted model and compiler in place of the real ones."""

from types import SimpleNamespace

from pytest_methodgen.answers.replies import read_reply
from pytest_methodgen.config.settings import AgentSettings
from pytest_methodgen.records import Execution, Prompt, Reply
from pytest_methodgen.solvers.built_in import BUILT_IN
from pytest_methodgen.solvers.protocol import Exchange
from tests.answers.test_replies import TASK
from tests.support.trees import MemoryTree


def repair(*bodies, **settings):
    replies, asked = iter(bodies), []

    def ask(instructions, call=0):
        asked.append(instructions)
        return Exchange(Prompt(), Reply(text=next(replies) + "}"), 40, 10)

    def run(answer, suite):
        return Execution(compile_errors=("no such name",) if "missing" in answer.body else ())

    def read(reply):
        return read_reply(reply.text, TASK, MemoryTree(TASK), chat=False)

    model = SimpleNamespace(ask=ask, most_tokens=lambda instructions: 60)
    tools = SimpleNamespace(
        agent_settings=AgentSettings(**settings), executor=SimpleNamespace(run=run), model=lambda _: model, read=read
    )
    return BUILT_IN["compile_repair"](TASK, tools), asked


def test_the_loop_feeds_errors_back_and_stops_at_a_body_that_compiles():
    solution, asked = repair("return missing;", "return a;", "return b;")

    assert (solution.answer.body, solution.agent.stop, len(asked)) == ("return a;", "compiles", 2)
    assert "no such name" in asked[1].comment


def test_it_stops_at_the_last_round_or_before_a_request_that_it_cannot_afford():
    assert repair(*["return missing;"] * 3, max_rounds=2)[0].agent.stop == "max_rounds"
    solution, asked = repair("return missing;", "return a;", token_budget=109)
    assert (solution.agent.stop, len(asked)) == ("token_budget", 1)
