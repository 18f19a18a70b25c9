# A real library, judged by its own tests. The project is put together from its published POM and source jars,
# which Maven downloads.
#
# The embedded model is small, and gets few of a real library's methods right; see quickstart.yaml for a stronger one.

project:
  artifact: org.apache.commons:commons-csv:1.14.1

llm:
  model_name: ibm-granite/granite-4.0-350m
  context_window: 1536 # Far below the model's limit, because a CPU reads long prompts slowly.
  max_tokens: 192

dataset:
  sample_count: 5
