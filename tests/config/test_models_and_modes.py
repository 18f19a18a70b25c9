import pytest

from pytest_methodgen.config.settings import DEFAULT_MODES

URL = "http://localhost:8080/v1/completions"
SERVER = f"model_name: m, endpoint_url: '{URL}'"


@pytest.mark.parametrize(
    ("keys", "backend"),
    [
        ("model_name: m", "local"),
        (SERVER, "http"),
        ("replay_file: r.jsonl", "replay"),
        (f"{SERVER}, backend: Local", "local"),
        ("backend: added", "added"),
    ],
)
def test_the_back_end_follows_from_the_keys(load, keys, backend):
    assert load(f"llm: {{{keys}}}", extra_backends=["added"]).llm.backend == backend


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("seed: 1", "llm: no model is named"),
        (f"endpoint_url: '{URL}'", "llm.model_name: the http back end needs this key"),
        ("backend: http, model_name: m", "llm.endpoint_url: the http back end needs this key"),
        ("backend: replay", "llm.replay_file: the replay back end needs this key"),
        ("backend: htp", "unknown back end 'htp'. Did you mean 'http'?"),
        ("model_name: m, endpoint_url: 'localhost/v1'", "expected a whole URL"),
        ("model_name: m, endpoint_url: 'http://localhost:port/'", "expected a whole URL"),
        ("model_name: ./gone", "llm.model_name: gone does not exist"),
        ("model_name: m, prompt_format: qwen2", "Did you mean 'qwen'?"),
        ("model_name: m, prompt_format: '<A>{suffix}'", "a template must hold {prefix}"),
        ("model_name: m, context_window: 512", "max_tokens (512) leaves no room for a prompt in context_window (512)"),
    ],
)
def test_a_model_that_cannot_work_is_refused(refusal, keys, message):
    assert message in refusal(f"llm: {{{keys}}}")


@pytest.mark.parametrize("window", [0, 513])
def test_a_window_that_is_off_or_larger_than_max_tokens_is_accepted(load, window):
    assert load(f"llm: {{model_name: m, context_window: {window}}}").llm.context_window == window


@pytest.mark.parametrize(
    "keys", ["api_key: sk-hush", "api_key_env: sk-hush", "endpoint_url: 'http://a:hush@localhost/'"]
)
def test_a_key_written_into_the_file_is_refused_without_being_repeated(refusal, keys):
    message = refusal(f"llm: {{model_name: m, {keys}}}")
    assert "api_key_env" in message
    assert "hush" not in message


def test_the_key_cannot_be_passed_on_to_the_tests(refusal):
    assert "holds the API key" in refusal(f"llm: {{{SERVER}, api_key_env: KEY}}\ntest_evaluation: {{pass_env: KEY}}")


def test_only_an_embedded_model_is_looked_for_as_a_folder(load, folder):
    (folder / "m").mkdir()
    assert load("llm: {model_name: m}").llm.model_name == str(folder / "m")
    assert load(f"llm: {{{SERVER}}}").llm.model_name == "m"


def test_own_modes_join_the_default_ones_unless_modes_are_listed(load):
    own = "modes: {hot: {context: Ordered_Augmentation}, plain: }\n"
    settings = load(own)
    assert settings.experiment.modes == (*DEFAULT_MODES, "hot", "plain")
    assert [settings.mode(mode).context for mode in ("hot", "plain")] == ["ordered_augmentation", "no_augmentation"]
    listed = load(own + "experiment: {modes: [plain, hot, plain]}").experiment
    assert (listed.modes, listed.baseline) == (("plain", "hot"), "plain")


def test_a_plugin_s_mode_can_be_listed_or_used_as_context(load):
    settings = load("modes: {mine: {context: docs}}\nexperiment: {modes: [docs, mine]}", extra_modes=["docs"])
    assert [settings.mode(mode).context for mode in settings.experiment.modes] == ["docs", "docs"]


def test_a_mode_s_model_keys_are_typed_and_leave_the_others_alone(load, folder):
    settings = load("llm: {model_name: m, seed: 7}\nmodes: {b: {llm: {temperature: '0.5', replay_file: r.jsonl}}}")
    llm = settings.mode("b").llm
    assert (llm.temperature, llm.replay_file, llm.seed) == (0.5, folder / "r.jsonl", 7)
    assert settings.mode("no_augmentation").llm == settings.llm


@pytest.mark.parametrize(
    ("shared", "own", "backend"),
    [
        ("model_name: m", f"endpoint_url: '{URL}'", "http"),
        ("replay_file: r", SERVER, "http"),
        (SERVER, "replay_file: r", "replay"),
        (SERVER, "endpoint_url: null", "local"),
        (SERVER, "backend: local", "local"),
        (SERVER, "model_name: other", "http"),
        (f"{SERVER}, backend: local", "seed: 1", "local"),
    ],
)
def test_a_mode_that_names_another_source_gets_its_back_end(load, shared, own, backend):
    assert load(f"llm: {{{shared}}}\nmodes: {{b: {{llm: {{{own}}}}}}}").mode("b").llm.backend == backend


@pytest.mark.parametrize(("port", "variable"), [(8080, "KEY"), (9090, None)])
def test_a_mode_inherits_the_key_only_for_the_same_server(load, port, variable):
    own = f"{{llm: {{endpoint_url: 'http://localhost:{port}/v1/chat/completions'}}}}"
    assert load(f"llm: {{{SERVER}, api_key_env: KEY}}\nmodes: {{b: {own}}}").mode("b").llm.api_key_env == variable


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "experiment:\n  modes:\n    - ordered_augmentation\n    - no_augmentaton",
            "my.yaml:4: experiment.modes: unknown mode 'no_augmentaton'. Did you mean 'no_augmentation'?",
        ),
        ("experiment: {modes: []}", "no mode is listed"),
        ("experiment: {modes: no_augmentation, baseline: ordered_augmentation}", "'ordered_augmentation' is not run"),
        ("modes: {b: {context: ordered}}", "modes.b.context: unknown mode 'ordered'. Did you mean 'ordered_aug"),
        ("modes: {b: {llm: {temperatur: 1}}}", "modes.b.llm.temperatur: unknown key. Did you mean 'temperature'?"),
        ("modes: {b: {llm: {context_window: 100}}}", "modes.b.llm.context_window: max_tokens (512) leaves no room"),
        ("experiment: {modes: rag_symbl}", "Did you mean 'rag_symbol'?"),
        ("retrieval: {retriever_type: bm25}", "retrieval.retriever_type: unknown retriever 'bm25'"),
        ("retrievers: {a/b: }", "a retriever's name is"),
        ("modes: {b: {strategy: agentcoder}}", "modes.b.strategy: unknown key. It is now called `solver`"),
        ("modes: {b: {temperature: 1}}", "Did you mean 'llm.temperature'?"),
        ("modes: {b: {preset: aider}}", "Did you mean 'agent.preset'?"),
        ("modes: {b: {llm: {temperature: hot}}}", "modes.b.llm.temperature: expected a number, but got 'hot'"),
        ("modes: {Renamed: }", "there already is a mode 'renamed'"),
        ("retrievers: {combined: }", "there already is a mode 'rag_combined'"),
        ("modes: {../up: }", "a mode's name is a letter"),
        ("modes: {_b: }", "a mode's name is a letter"),
        ("modes: {skip: }", "means something else to pytest"),
        ("modes: {No_Augmentation: }", "there already is a mode 'no_augmentation'"),
    ],
)
def test_a_mode_that_cannot_work_is_refused(refusal, text, message):
    assert message in refusal(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"llm: {{{SERVER}}}\nexperiment: {{modes: agentcoder}}", "agents.test_designer.llm an endpoint_url"),
        ("experiment: {modes: single_agent}", "Set llm.api to `chat`"),
        ("llm: {replay_file: r}\nmodes: {b: {solver: compile_repair}}", "b needs a live model"),
        ("experiment: {modes: resample}\ntest_evaluation: {enabled: false}", "resample cannot run with tests off"),
        ("modes: {b: {solver: agentcodr}}", "Did you mean 'agentcoder'?"),
        ("modes: {b: {context: agentcoder}}", "agentcoder is a solver"),
        ("modes: {resample: }", "there already is a mode 'resample'"),
        ("agents: {programmer: {llm: {sed: 1}}}", "agents.programmer.llm.sed: unknown key"),
        ("agents: {test_designer: {llm: {api_key_env: K}}}\ntest_evaluation: {pass_env: K}", "K holds the API key"),
    ],
)
def test_a_strategy_that_cannot_work_is_refused(refusal, text, message):
    assert message in refusal(text)


def test_each_role_has_its_own_model_settings(load):
    settings = load(
        "agents: {programmer: {llm: {seed: 1, max_tokens: 9}}, test_designer: {llm: {seed: 2}}}\n"
        "modes: {b: {solver: agentcoder, llm: {seed: 3, model_name: other}}}"
    )
    found = [(llm.model_name, llm.seed, llm.max_tokens, llm.is_chat) for llm in settings.mode("b").llms]
    assert found == [("other", 3, 9, False), ("other", 2, None, True)]
    assert settings.mode("no_augmentation").llms == [settings.llm]


def test_the_single_solver_is_accepted(load):
    assert load("modes: {b: {solver: single}}") == load("modes: {b: }")


def test_each_retrieval_mode_gets_its_retriever_and_limits(load):
    settings = load(
        "retrieval: {top_k: 3, max_augmentation_tokens: 99}\n"
        "retrievers: {wide: {top_k: 9}, hybrid: {top_k: 2}}\nmodes: {b: {context: RAG_Symbol}}"
    )
    modes = ("retrieval_augmentation", "rag_default", "b", "rag_api", "rag_wide", "rag_hybrid")
    found = [
        (r.retriever_type, r.top_k, r.include_body, r.max_augmentation_tokens)
        for r in (settings.mode(mode).retrieval for mode in modes)
    ]
    assert found == [
        ("structural", 3, True, 99),
        ("structural", 3, True, 99),
        ("symbol", 3, True, 99),
        ("api", None, False, 99),
        ("structural", 9, True, 2048),
        ("hybrid", 2, True, 2048),
    ]
    assert settings.mode("no_augmentation").retrieval is None
    assert settings.experiment.modes[3:] == ("retrieval_augmentation", "rag_wide", "rag_hybrid", "b")


def test_a_host_and_port_stand_for_a_url(load):
    assert load("llm: {model_name: m, endpoint_url: 'localhost:8080'}").llm.url == "http://localhost:8080"


@pytest.mark.parametrize(
    ("keys", "key_variable", "is_chat"),
    [
        ("provider: OpenAI, model_name: gpt-4o", "OPENAI_API_KEY", True),
        ("provider: mistral, model_name: codestral-latest", "MISTRAL_API_KEY", False),
        ("provider: mistral, model_name: mistral-large-latest, api_key_env: MINE", "MINE", True),
        ("provider: deepseek, model_name: deepseek-chat, api: completions", "DEEPSEEK_API_KEY", False),
        ("provider: openrouter, model_name: qwen/qwen3-coder", "OPENROUTER_API_KEY", True),
        ("provider: ollama, model_name: 'qwen2.5-coder:7b'", "OLLAMA_API_KEY", False),
        ("provider: ollama, model_name: 'qwen3:8b'", "OLLAMA_API_KEY", True),
        ("endpoint_url: 'https://api.anthropic.com', model_name: claude-haiku-4-5", "ANTHROPIC_API_KEY", True),
        ("endpoint_url: 'http://api.openai.com/v1/chat/completions', model_name: gpt-4o", None, True),
        ("endpoint_url: 'https://api.openai.com.example/v1/responses', model_name: gpt-4o", None, True),
        ("endpoint_url: 'localhost:11434', model_name: 'qwen2.5-coder:7b'", None, False),
    ],
)
def test_a_provider_or_its_address_gives_the_rest(load, keys, key_variable, is_chat):
    llm = load(f"llm: {{{keys}}}").llm
    assert (llm.backend, llm.key_variable, llm.is_chat) == ("http", key_variable, is_chat)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("llm: {provider: antropic, model_name: m}", "Did you mean 'anthropic'"),
        ("llm: {provider: openai}", "llm.model_name"),
        ("llm: {provider: gemini, model_name: m, api: completions}", "gemini only chats"),
        ("llm: {provider: ollama, model_name: m, api: responses}", "through its own API"),
        ("llm: {provider: vllm, model_name: m, prompt_format: suffix}", "takes no suffix"),
        ("llm: {provider: openai, model_name: m}\ntest_evaluation: {pass_env: [OPENAI_API_KEY]}", "holds the API key"),
    ],
)
def test_a_provider_that_cannot_work_is_refused(refusal, text, message):
    assert message in refusal(text)


def test_a_mode_on_another_server_takes_nothing_of_the_first_one_along(load):
    settings = load("""
        llm: {provider: openai, model_name: gpt-5, api: responses, api_key_env: MINE, extra_body: {store: true}}
        modes:
          claude: {llm: {provider: anthropic, model_name: claude-haiku-4-5}}
          own: {llm: {endpoint_url: "http://localhost:8080/v1/completions"}}
          small: {llm: {model_name: gpt-5-mini, max_tokens: 900}}
    """)
    llms = [settings.mode(mode).llm for mode in ("no_augmentation", "claude", "own", "small")]
    assert [(llm.url, llm.key_variable, llm.reply_limits[0]) for llm in llms] == [
        ("https://api.openai.com/v1", "MINE", 16_384),
        ("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", 16_384),
        ("http://localhost:8080/v1/completions", None, 512),
        ("https://api.openai.com/v1", "MINE", 900),
    ]
    assert (llms[1].extra_body, llms[1].api, llms[2].is_chat) == ({}, None, False)


def test_a_mode_keeps_a_plugins_back_end_when_it_changes_that_ones_address(load):
    text = "llm: {backend: mine, endpoint_url: 'http://a/'}\nmodes: {b: {llm: {endpoint_url: 'http://b/'}}}"
    assert load(text, extra_backends=["mine"]).mode("b").llm.backend == "mine"
