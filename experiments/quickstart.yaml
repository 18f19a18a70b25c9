# A first run that needs no server: a small Java library, and a small code model that runs on your CPU.
#
# A few dozen methods can show only a large difference. For your own project and a stronger model:
#
#   project: {path: ../my-java-project}
#   llm: {provider: ollama, model_name: "qwen2.5-coder:7b-base"}
#
# docs/configuration.md lists every key.

project:
  path: quickstart # Relative to this file. Only read: all building happens in a copy.

llm:
  model_name: ibm-granite/granite-4.0-350m # Downloaded on first use.
  max_tokens: 128 # Room for the longest body in this project.

extraction:
  min_invocations: 2 # With one call, shuffling could change nothing.

dataset:
  sample_count: all # Or a number. Raising it later only adds methods.

# The default modes run on each method:
#   no_augmentation        the file, with the body taken out
#   ordered_augmentation   the same, plus the calls that the true body makes, in order
#   shuffled_augmentation  the same calls, shuffled
#   retrieval_augmentation the file, plus methods that a search finds in other files
# Results go to results/quickstart, beside this file.
