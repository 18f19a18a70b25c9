project: {path: project}
llm:
  endpoint_url: http://127.0.0.1:28418/v1/completions
  model_name: qwen2.5-coder-7b
  context_window: 4096
  api_key_env: MODEL_KEY
modes:
  scripted: {agent: {command: ./agent.sh}}
experiment: {modes: [no_augmentation, scripted]}
test_evaluation: {differential: false}
