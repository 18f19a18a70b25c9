import pytest

from pytest_methodgen.config.settings import CODING_AGENT
from pytest_methodgen.errors import ConfigError

SERVED = "llm: {endpoint_url: 'http://localhost:1/v1/completions', model_name: m, price: {input: 1, output: 2}}\n"


def test_a_command_may_be_one_string_and_its_script_is_found_beside_the_file(load, folder):
    (folder / "agent.py").touch()

    mode = load(SERVED + """modes: {a: {agent: {command: "python agent.py --task '{instruction} ${file}'"}}}""").mode(
        "a"
    )

    assert mode.agent.command == ("python", str(folder / "agent.py"), "--task", "{instruction} ${file}")
    assert (mode.solver, mode.llm.is_chat, mode.agent.tests) == (CODING_AGENT, True, "hidden")


def test_another_model_does_not_inherit_the_price(load):
    settings = load(SERVED + "modes: {a: {llm: {model_name: other}}, b: {llm: {temperature: 1}}}")

    assert [settings.mode(name).llm.price.output for name in "ab"] == [None, 2]


@pytest.mark.parametrize(
    ("mode", "said"),
    [
        ("{agent: }", "either `command` or `preset`"),
        ("{agent: {preset: aider, command: x}}", "either `command` or `preset`"),
        ("{agent: {preset: mini}}", "Did you mean 'mini-swe-agent'?"),
        ("{agent: {command: [x, '{instructions}']}}", "Did you mean 'instruction'?"),
        ("{agent: {command: 'x | y'}}", "no shell reads this"),
        ("{agent: {command: python -u missing.py}}", "missing.py does not exist"),
        ("{agent: aider}", "agent: {preset: aider}"),
        ("{agent: {command: x, readable: nowhere}}", "nowhere does not exist"),
        ("{agent: {command: x}, solver: agentcoder}", "cannot be given with `agent`"),
        ("{agent: {command: x}, llm: {backend: local}}", "needs a model server"),
        ("{llm: {price: {input: 1}}}", "needs both `input` and `output`"),
    ],
)
def test_a_mistake_is_named(refusal, mode, said):
    assert said in refusal(SERVED + f"modes: {{a: {mode}}}")


def test_modes_that_all_name_their_models_need_no_shared_one(load):
    modes = "llm: {}\nmodes: {a: {agent: {preset: codex}, llm: {provider: openai, model_name: m}}, b: }\n"

    assert load(modes + "experiment: {modes: [a]}").mode("a").llm.agents_api == "responses"
    with pytest.raises(ConfigError, match="no model is named"):
        load(modes + "experiment: {modes: [a, b]}")
    with pytest.raises(ConfigError, match="speaks only the API of openai"):
        load(modes.replace("openai", "anthropic") + "experiment: {modes: [a]}")
