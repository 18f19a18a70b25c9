"""methodgen init"""

import json
import os
import shlex
from pathlib import Path

import click

from pytest_methodgen.cli.arguments import FILE_TO_WRITE
from pytest_methodgen.config.sniffing import YAML_SUFFIXES
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.project.build import tool_for
from pytest_methodgen.project.humaneval import write_project
from pytest_methodgen.project.origin import project_at
from pytest_methodgen.store.files import write_text

_TEMPLATE = """\
# Run with: pytest {name}

project:
  path: {path} # Relative to this file. Only read: {tool} builds a copy.

llm:
  # A small code model that runs on your CPU. It needs the `local` extra.
  model_name: ibm-granite/granite-4.0-350m
  context_window: 2048 # A CPU reads long prompts slowly.
  max_tokens: 256
  # For a stronger one, replace the three lines above with a `provider`, such as openai or ollama, or a server:
  # endpoint_url: http://localhost:8080/v1/completions
  # model_name: qwen2.5-coder-7b

dataset:
  sample_count: 5 # Or `all`. Raising it keeps what is already measured.
"""
_HUMANEVAL_TEMPLATE = """\
# Run with: pytest {name}
# The Java problems of {source}, each a method with its own test.

project:
  path: {path}

llm:
  # A small code model that runs on your CPU. It needs the `local` extra.
  model_name: ibm-granite/granite-4.0-350m
  api: chat
  # For a stronger one, replace the two lines above with a `provider`, such as openai or ollama, or a server:
  # endpoint_url: http://localhost:8080/v1/chat/completions
  # model_name: qwen2.5-coder-7b-instruct
  max_tokens: 1024 # Room for the four steps, or for a test class.

experiment:
  modes: [no_augmentation, agentcoder, single_agent, compile_repair, resample]

extraction: # Every problem counts, however short its solution.
  min_statements: 0
  min_invocations: 0
  exclude_categories: []
  require_strong_tests: false

dataset:
  sample_count: all # On a CPU, start with 5.
  include: # The problems' own methods, without their helpers.
{patterns}"""


@click.command()
@click.argument("project_dir", required=False, type=click.Path(path_type=Path))
@click.option(
    "-o", "--output", type=FILE_TO_WRITE, default="methodgen.yaml", show_default=True, help="The file to write."
)
@click.option(
    "--humaneval",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Make a new project, in PROJECT_DIR or beside the output, from this file of HumanEval-X or HumanEvalPack.",
)
def init(project_dir: Path | None, output: Path, humaneval: Path | None) -> None:
    """Write a short experiment file for a Maven or Gradle project."""
    if output.suffix not in YAML_SUFFIXES:
        raise ConfigError(f"pytest would not collect {output}. Give -o a name that ends in .yaml.")
    if output.exists():
        raise ConfigError(f"{output} exists already. Name another file with -o, or remove it.")
    if humaneval:
        project_dir = project_dir or output.with_name(f"{output.stem}-project")
        patterns = "".join(f'    - "{pattern}"\n' for pattern in write_project(humaneval, project_dir))
        template, values = _HUMANEVAL_TEMPLATE, {"source": humaneval.name, "patterns": patterns}
        click.echo(f"Wrote a Maven project with {patterns.count(chr(10))} problems to {project_dir}.")
    elif project_dir is None:
        raise click.UsageError("Name a PROJECT_DIR, or give --humaneval FILE.")
    elif not project_dir.exists():
        raise click.UsageError(f"The folder {project_dir} does not exist. Name the one that holds the build file.")
    else:
        folder = project_dir if project_dir.is_dir() else project_dir.parent
        template, values = _TEMPLATE, {"tool": tool_for(folder, project_at(project_dir)).__name__}
    path = json.dumps(os.path.relpath(project_dir.resolve(), output.resolve().parent), ensure_ascii=False)
    write_text(output, template.format(name=output.name, path=path, **values))
    click.echo(f"Wrote {output}. Run it with: pytest {shlex.quote(str(output))}")
