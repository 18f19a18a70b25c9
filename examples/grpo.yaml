# The tasks of examples/grpo.py: the quickstart's project, with prompts that suit a very small model.
project: {path: ../experiments/quickstart}
dataset: {sample_count: all}
llm: {model_name: HuggingFaceTB/SmolLM2-135M, prompt_format: prefix, context_window: 384, max_tokens: 48}
test_evaluation: {timeout_seconds: 5} # A model in training writes many loops that never end.
