"""The plainest solver: one request."""

from pytest_methodgen.answers.streaming import is_complete
from pytest_methodgen.prompts.statements import plain_instructions
from pytest_methodgen.records import Task
from pytest_methodgen.solvers.protocol import BuiltInTools, Solution


def single_request(task: Task, tools: BuiltInTools) -> Solution:
    model = tools.model("programmer")
    # What looks like a chat's whole answer may turn out to have been a draft.
    chat = model.settings.is_chat
    exchange = model.ask(plain_instructions(task), is_complete=lambda text: not chat and is_complete(text, task))
    reply = exchange.reply
    if reply.hung_up and not chat and not is_complete(reply.text, task) and tools.compile_errors(reply.text):
        exchange = model.ask(plain_instructions(task))  # The cache has a reply that was cut off before its helpers.
    return Solution(exchange.reply, tools.read(exchange.reply))
