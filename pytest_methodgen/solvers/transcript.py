"""The requests of one loop, within its token budget."""

from pytest_methodgen.errors import ContextOverflowError
from pytest_methodgen.prompts.formats import Instructions
from pytest_methodgen.records import Purpose, Refusal, Role, TokenCounts, Turn
from pytest_methodgen.solvers.protocol import Exchange, PromptedModel


class Transcript:
    """A transcript makes the requests of one loop, records them, and charges them to the loop's token budget."""

    def __init__(self, budget: int) -> None:
        self._left = budget
        self.turns: list[Turn] = []
        self.warnings: list[str] = []
        self.refusal: Refusal = "token_budget"
        """The refusal tells why `ask` last returned None."""

    def ask(
        self, model: PromptedModel, role: Role, purpose: Purpose, instructions: Instructions, call: int = 0
    ) -> Exchange | None:
        """Make and record a request, or return None if it could exceed the budget or the window.

        The first request is always made: without it there would be nothing to judge.
        """
        try:
            is_affordable = not self.turns or model.most_tokens(instructions) <= self._left
            exchange = model.ask(instructions, call=call) if is_affordable else None
        except ContextOverflowError:
            if not self.turns:
                raise
            self.refusal = "context_window"
            self.warnings.append("An agent's conversation outgrew the window. Raise llm.context_window.")
            return None
        if exchange is None:
            self.refusal = "token_budget"
            self.warnings.append("An agent's loop was ended by agents.token_budget.")
            return None
        reply = exchange.reply
        self._left -= exchange.prompt_tokens + exchange.completion_tokens
        self.warnings += reply.warnings
        counts = {"prompt_tokens": exchange.prompt_tokens, "completion_tokens": exchange.completion_tokens}
        turn = Turn(
            **dict(TokenCounts.of(reply.usage | counts)),
            role=role,
            purpose=purpose,
            prompt=exchange.prompt.display,
            reply=reply.text,
            latency_ms=reply.latency_ms,
            cut_off=reply.is_cut_off,
        )
        self.turns.append(turn)
        return exchange
