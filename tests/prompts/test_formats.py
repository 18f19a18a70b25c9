import pytest

from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.prompts.choosing import format_for, format_warnings
from pytest_methodgen.prompts.formats import PromptFormat


def format_of(**keys: object) -> PromptFormat:
    return format_for(LlmSettings.model_validate(keys))


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("Qwen/Qwen2.5-Coder-7B", "qwen"),
        ("Qwen/CodeQwen1.5-7B", "starcoder"),
        ("bigcode/starcoderbase-1b", "starcoder"),
        ("ibm-granite/granite-4.0-350m", "granite"),
        ("granite4:micro", "granite"),
        ("deepseek-coder-7b-base-v1.5", "prefix"),
        ("DeepSeek-Coder-V2-Base", "prefix"),
        ("deepseek-coder-v2:236b", "prefix"),
        ("DeepSeek-Coder-V2-Lite-Base", "deepseek"),
        ("deepseek-coder-v2:16b-lite-base-q4_0", "deepseek"),
        ("starcoder2:3b", "starcoder2"),
        ("deepseek-coder-6.7b-base", "deepseek"),
        ("CodeLlama-7b-hf", "codellama"),
        ("CodeLlama-34b-hf", "prefix"),
        ("google/codegemma-2b", "codegemma"),
        ("mistralai/Codestral-22B-v0.1", "codestral"),
        ("HuggingFaceTB/SmolLM2-360M-Instruct", "prefix"),
        ("models/starcoder/Llama-3.2-1B", "prefix"),
    ],
)
def test_the_format_follows_from_the_models_name(model, name):
    assert format_of(model_name=model).name == name


@pytest.mark.parametrize("model", [None, "gpt-4o"])
def test_a_replay_needs_no_known_model_name(model):
    assert format_of(replay_file="rows.jsonl", model_name=model).name == "qwen"


@pytest.mark.parametrize("model", ["my-model", "qwen2.5-7b", None])
def test_a_name_that_settles_nothing_asks_for_the_key(model):
    with pytest.raises(ConfigError, match=r"Set llm\.prompt_format"):
        format_of(model_name=model)


def test_an_unknown_format_names_the_nearest():
    with pytest.raises(ConfigError, match="Did you mean 'starcoder2'"):
        format_of(prompt_format="starcodr2")


@pytest.mark.parametrize(
    ("name", "text", "suffix"),
    [
        ("qwen", "<|fim_prefix|>P<|fim_suffix|>S<|fim_middle|>", None),
        ("starcoder2", "<fim_prefix>P<fim_suffix>S<fim_middle>", None),
        ("deepseek", "<\uff5cfim\u2581begin\uff5c>P<\uff5cfim\u2581hole\uff5c>S<\uff5cfim\u2581end\uff5c>", None),
        ("codellama", "<PRE> P <SUF>S <MID>", None),
        ("codegemma", "<|fim_prefix|>P<|fim_suffix|>S<|fim_middle|>", None),
        ("codestral", "[SUFFIX]S[PREFIX]P", None),
        ("suffix", "P", "S"),
        ("prefix", "P", None),
        ("{suffix} {other} {prefix}", "S {other} P", None),
    ],
)
def test_each_format_lays_out_prefix_and_suffix(name, text, suffix):
    prompt = format_of(prompt_format=name).render("P", "S", "f()")
    assert (prompt.text, prompt.suffix) == (text, suffix)


def test_a_placeholder_in_the_java_is_left_alone():
    assert format_of(prompt_format="{prefix}|{suffix}").render('"{suffix}\\1"', "S", "").text == '"{suffix}\\1"|S'


def test_a_chat_endpoint_gets_messages_whatever_the_model():
    prompt = format_of(endpoint_url="http://localhost/v1/chat/completions").render("int f() {", "}", "int f()")
    assert [message.role for message in prompt.messages] == ["system", "user"]
    assert "`int f()`" in prompt.messages[1].content


@pytest.mark.parametrize("stops", [(), ("END",)])
def test_the_users_stop_sequences_replace_the_formats(stops):
    assert format_of(prompt_format="qwen", stop_sequences=stops).render("P", "S", "").stop == stops


FIM = {"<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>"}
QWEN = FIM | {"<|endoftext|>", "<|fim_pad|>", "<|file_sep|>", "<|repo_name|>", "<|im_end|>"}
GRANITE = FIM | {"<|end_of_text|>", "<|fim_pad|>", "<|filename|>", "<|reponame|>"}
STARCODER = {"<fim_prefix>", "<fim_suffix>", "<fim_middle>", "<|endoftext|>"}
SERVED = {"endpoint_url": "http://127.0.0.1/v1"}


@pytest.mark.parametrize(
    ("keys", "tokens", "name", "warning"),
    [
        ({"model_name": "mine"}, QWEN, "qwen", None),
        ({"model_name": "mine"}, GRANITE, "granite", None),
        ({"model_name": "mine"}, FIM | {"<|file_separator|>", "<eos>"}, "codegemma", None),
        ({"model_name": "mine"}, STARCODER, "starcoder", None),
        ({"model_name": "mine"}, STARCODER | {"<file_sep>", "<repo_name>"}, "starcoder2", None),
        ({"model_name": "mine"}, set(), "prefix", "no fill-in-the-middle markers"),
        ({"model_name": "SmolLM2"}, set(), "prefix", None),
        ({"model_name": "my-llama-3"}, GRANITE, "prefix", "has the markers of the granite format"),
        ({"model_name": "qwen-coder"}, STARCODER, "starcoder", None),
        ({"model_name": "qwen-coder", **SERVED}, STARCODER, "qwen", "Set llm.prompt_format to starcoder."),
        ({"model_name": "mine", "prompt_format": "codellama"}, QWEN, "codellama", "has no <PRE> or <SUF> or <MID>"),
        ({"model_name": "mine", "prompt_format": "<A>{prefix}"}, QWEN, "template", "has no <A>"),
        ({"model_name": "mine", "prompt_format": "qwen"}, GRANITE, "qwen", "fits the granite format better"),
        ({"model_name": "mine", "prompt_format": "prefix"}, QWEN, "prefix", None),
        ({"model_name": "mine", "api": "chat"}, QWEN, "chat", None),
    ],
)
def test_the_tokenizer_chooses_or_checks_the_format(keys, tokens, name, warning):
    llm = LlmSettings.model_validate(keys)
    chosen = format_for(llm, tokens.__contains__)
    warnings = format_warnings(llm, chosen, tokens.__contains__)
    assert chosen.name == name
    assert [warning in said for said in warnings] == [True] * bool(warning)


@pytest.mark.parametrize(
    "form",
    [
        format_of(model_name="CodeQwen1.5-7B"),
        format_for(LlmSettings(model_name="mine", prompt_format="starcoder2"), STARCODER.__contains__),
    ],
)
def test_other_files_get_no_marker_that_the_model_lacks(form):
    assert form.cross_file.render([("A.java", "a")], "repo", "B.java").text == "// A.java\na\n\n// B.java\n"
