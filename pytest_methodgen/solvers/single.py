"""The plainest solver: one request."""

from pytest_methodgen.config.families import may_start_in_thought
from pytest_methodgen.java.replies import cut_body, is_complete
from pytest_methodgen.prompts.formats import PLAIN_INSTRUCTIONS
from pytest_methodgen.records import Task
from pytest_methodgen.solvers.protocol import Answer, BuiltInTools


def single_request(task: Task, tools: BuiltInTools) -> Answer:
    model = tools.model("programmer")
    chat = model.settings.is_chat
    # What looks like such a model's whole answer may turn out to have been a draft.
    must_finish = chat and may_start_in_thought(model.settings.model_name)
    exchange = model.ask(
        PLAIN_INSTRUCTIONS, is_complete=lambda text: not must_finish and is_complete(text, task, chat=chat)
    )
    return Answer(exchange.reply, cut_body(exchange.reply.text, task, chat=chat, stops=exchange.prompt.stop))
