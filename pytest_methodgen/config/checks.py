"""Rules that span several keys, and the defaults that follow from other keys."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from pytest_methodgen.config.document import ConfigNode
from pytest_methodgen.config.names import suggestion
from pytest_methodgen.config.prices import has_price
from pytest_methodgen.config.providers import ACCOUNTS
from pytest_methodgen.config.settings import (
    BACKENDS,
    COMBINED,
    CONTEXTS,
    DEFAULT_MODES,
    PROMPT_FORMATS,
    RAG,
    RENAMED,
    RETRIEVER_NAMES,
    SOLVERS,
    STRATEGIES,
    LlmSettings,
    Settings,
)
from pytest_methodgen.config.sniffing import BUILD_FILES
from pytest_methodgen.config.validation import path_at
from pytest_methodgen.errors import ConfigError

_COORDINATES = re.compile(r"\w[\w.-]*:(\w[\w.-]*):\w[\w.+-]*", re.ASCII)
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_HOST_AND_PORT = re.compile(r"([\w.-]+|\[[\da-fA-F:]+\]):\d+(/.*)?")
_PROJECT_NAME = re.compile(r"\w[\w.-]{0,63}", re.ASCII)
_PLACEHOLDERS = ("file", "signature", "related", "instruction")
# pytest refuses a marker that starts with an underscore.
_MODE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")
PYTEST_MARKERS = ("skip", "skipif", "xfail", "parametrize", "usefixtures", "filterwarnings")
_REQUIRED = {"http": ("model_name",), "local": ("model_name",), "replay": ("replay_file",)}


@dataclass(frozen=True)
class Checker:
    """A checker validates the typed keys. Each public method checks one part, and completes it in place."""

    root: ConfigNode
    extra_modes: Collection[str] = ()
    extra_backends: Collection[str] = ()
    extra_retrievers: Collection[str] = ()
    extra_solvers: Collection[str] = ()

    def projects(self, keys: dict[str, Any]) -> None:
        """Check `project`, or each entry of `projects`. The first entry then stands in for `project`."""
        if "projects" not in keys:
            self.project(keys["project"])
            return
        if not keys["projects"]:
            raise self._error("projects", "no project is listed. List one, as in `- {path: ../billing}`.")
        shared = {key: value for key, value in keys["project"].items() if value is not None}
        if shared.keys() - {"java_home", "build_system"}:
            raise self._error("project", "cannot be given with `projects`. Make it an entry of that list.")
        names: list[str] = []
        for at, project in enumerate(keys["projects"]):
            is_named = bool(project.get("name"))
            project.update({key: value for key, value in shared.items() if project.get(key) is None})
            self.project(project, f"projects.{at}")
            name = project["name"] = project["name"] if is_named else re.sub(r"[^A-Za-z0-9_-]+", "_", project["name"])
            if not _PROJECT_NAME.fullmatch(name):
                problem = "a project's name is up to 64 letters, digits, `_`, `.` or `-`. Give it such a name."
                raise self._error(f"projects.{at}.name", problem)
            if name.casefold() in names:
                raise self._error(f"projects.{at}.name", f"two projects are called {name!r}. Give each its own name.")
            names.append(name.casefold())
        for section in (section for section in ("extraction", "dataset") if keys.get(section, {}).get("output")):
            problem = "is one file, but each of `projects` has its own. Remove this key; they are in the results."
            raise self._error(f"{section}.output", problem)
        keys["project"] = keys["projects"][0]

    def prompts(self, keys: dict[str, Any]) -> None:
        sections = {"prompt": keys, **{f"modes.{name}.prompt": mode for name, mode in keys.get("modes", {}).items()}}
        for section, own in sections.items():
            if (template := own.get("prompt", {}).get("user")) is None:
                continue
            if "{file}" not in template:
                raise self._error(f"{section}.user", "must hold {file}, where the masked file goes. Add it.")
            for name in set(re.findall(r"\{(\w+)\}", template)).difference(_PLACEHOLDERS):
                hint = suggestion(name, _PLACEHOLDERS)
                raise self._error(f"{section}.user", f"unknown placeholder {name!r}. {hint}")

    def project(self, project: dict[str, Any], section: str = "project") -> None:
        path, repo, artifact = (project.get(name) for name in ("path", "repo", "artifact"))
        if artifact:
            if other := next((name for name in ("path", "repo", "tag") if project.get(name)), None):
                raise self._error(f"{section}.artifact", f"cannot be given with project.{other}. Keep one source.")
            if not (coordinates := _COORDINATES.fullmatch(artifact)):
                raise self._error(f"{section}.artifact", f"expected GROUP:ARTIFACT:VERSION, but got {artifact!r}.")
            name = coordinates[1]
        elif path:
            if path.name in BUILD_FILES and path.is_file():
                project["build_system"] = project.get("build_system") or BUILD_FILES[path.name]
                project["path"] = path = path.parent
            if not path.is_dir():
                state = "is not a folder or a build file" if path.exists() else "does not exist"
                raise self._error(f"{section}.path", f"{path} {state}. Name the folder that holds the build file.")
            name = path.name
        elif repo:
            for key in ("repo", "tag"):
                if (project.get(key) or "").startswith("-"):
                    raise self._error(
                        f"{section}.{key}", "starts with `-`, so git would take it for an option. Correct it."
                    )
            project["repo"] = self.path_or_name(repo, f"{section}.repo")
            name = re.split(r"[/:]", project["repo"].rstrip("/").removesuffix(".git").rstrip("/"))[-1]
        else:
            raise self._error(section, "no project is named. Give project.path, project.repo or project.artifact.")
        if subfolder := project.get("subfolder"):
            parts = PurePosixPath(subfolder.replace("\\", "/"))
            if parts.is_absolute() or ".." in parts.parts:
                raise self._error(f"{section}.subfolder", "must lie inside the project. Give it as a path from there.")
            if parts.name in BUILD_FILES:
                project["build_system"] = project.get("build_system") or BUILD_FILES[parts.name]
                parts = parts.parent
            project["subfolder"] = str(parts)
        project["name"] = project.get("name") or name or "project"

    def models(self, keys: dict[str, Any]) -> None:
        shared = keys.setdefault("llm", {})
        self._spell_llm(shared, "llm")
        base = LlmSettings.model_validate(shared)
        own = (keys.get("modes", {}).get(name, {}).get("llm") for name in keys.get("experiment", {}).get("modes", [""]))
        if base.model_name or not all(own):
            self._complete_llm(base, shared, "llm")
        base = LlmSettings.model_validate(shared)
        for section, overrides in _llm_overrides(keys).items():
            self._spell_llm(overrides, section)
            self._complete_llm(base.overridden(overrides), overrides, section)

    def strategies(self, settings: Settings) -> None:
        for mode in settings.experiment.modes:
            resolved = settings.mode(mode)
            if (strategy := resolved.solver) not in STRATEGIES:
                continue
            key, designer = (
                f"modes.{mode}" if mode in settings.modes else "experiment.modes",
                resolved.designer_llm,
            )
            if any(llm.backend == "replay" for llm in resolved.llms):
                raise self._error(key, f"{mode} needs a live model, since stored replies cannot answer feedback.")
            if not (settings.compilability.enabled if strategy == "compile_repair" else settings.runs_tests):
                needed = "compiling" if strategy == "compile_repair" else "tests"
                raise self._error(
                    key,
                    f"{mode} cannot run with {needed} off, by a key or an option. Undo that, or drop the mode.",
                )
            if not (designer or resolved.llm).is_chat and strategy != "compile_repair":
                role = "test_designer" if designer else "programmer"
                raise self._error(
                    key,
                    f"in {mode}, the model that writes the tests must chat. Set llm.api to `chat`, or give "
                    f"agents.{role}.llm an endpoint_url that ends in /chat/completions.",
                )

    def prices(self, settings: Settings) -> None:
        llms = (llm for mode in settings.experiment.modes for llm in settings.mode(mode).llms)
        unpriced = (llm for llm in llms if llm.backend not in ("local", "replay") and not has_price(llm))
        if settings.experiment.max_cost is not None and (llm := next(unpriced, None)):
            remedy = "Give its `llm` a `price: {input: 3, output: 15}`, per million tokens."
            raise self._error("experiment.max_cost", f"cannot be kept, since {llm.title} has no price. {remedy}")

    def retrievers(self, keys: dict[str, Any]) -> None:
        for name, section in keys.get("retrievers", {}).items():
            if not _MODE_NAME.fullmatch(RAG + name):
                raise self._error(f"retrievers.{name}", "a retriever's name is up to 60 letters, digits or `_`.")
            if name == COMBINED:
                raise self._error(f"retrievers.{name}", f"there already is a mode {RAG + name!r}. Rename this one.")
            if name in (*RETRIEVER_NAMES, *self.extra_retrievers):
                section.setdefault("retriever_type", name)
        named = {f"retrievers.{name}": section for name, section in keys.get("retrievers", {}).items()}
        for name, section in {"retrieval": keys.get("retrieval", {}), **named}.items():
            if (kind := section.get("retriever_type", "")).casefold() == "external":
                raise self._error(
                    f"{name}.retriever_type",
                    "external Java retrievers are not supported, because they are handed the file with the true body "
                    "in it. Write a Python function that ranks the methods it is given, and name it here as "
                    "module:function.",
                )
            if kind:
                section["retriever_type"] = self.retriever(kind, f"{name}.retriever_type")
            if model := section.get("embedding_model"):
                section["embedding_model"] = self.path_or_name(model, f"{name}.embedding_model")

    def retriever(self, name: str, key: str) -> str:
        """Return a known retriever's name in its proper spelling, or an import path as it is."""
        known = [*RETRIEVER_NAMES, *self.extra_retrievers]
        if "." in name and ":" not in name:
            raise self._error(key, f"write an import path with a colon, as {':'.join(name.rsplit('.', 1))}.")
        return name if ":" in name else self._choose(name, known, "retriever", key)

    def modes(self, keys: dict[str, Any]) -> None:
        configured = [RAG + name for name in keys.get("retrievers", {})]
        added = [*configured, *(RAG + name for name in self.extra_retrievers), *self.extra_modes]
        contexts = list(dict.fromkeys([*CONTEXTS, *added]))
        own = keys.get("modes", {})
        known = [*contexts, *STRATEGIES, *self.extra_solvers]
        for name in own:
            self._check_mode_name(name, known)
            known.append(name)
        for name, mode in own.items():
            if mode.get("context") in (*STRATEGIES, *self.extra_solvers):
                raise self._error(f"modes.{name}.context", f"{mode['context']} is a solver. Give it as `solver`.")
            if "solver" in mode:
                solvers = [*SOLVERS, *self.extra_solvers]
                mode["solver"] = self._choose(mode["solver"], solvers, "solver", f"modes.{name}.solver")
            if "context" in mode:
                mode["context"] = self._choose(mode["context"], contexts, "mode", f"modes.{name}.context")
            if mode.get("context") == RENAMED and mode.get("solver", "single") != "single":
                raise self._error(
                    f"modes.{name}.context", "`renamed` goes with a single request only. Remove `solver`."
                )
        experiment = keys.setdefault("experiment", {})
        is_of_methods = keys.get("dataset", {}).get("kind", "method") == "method"
        listed = experiment.get(
            "modes", (*((*DEFAULT_MODES, *configured) if is_of_methods else DEFAULT_MODES[:1]), *own)
        )
        chosen = tuple(
            dict.fromkeys(self._choose(name, known, "mode", "experiment.modes", i) for i, name in enumerate(listed))
        )
        if not chosen:
            raise self._error("experiment.modes", "no mode is listed. List one, or remove the key for the defaults.")
        default = "no_augmentation" if "no_augmentation" in chosen else chosen[0]
        baseline = self._choose(experiment.get("baseline") or default, known, "mode", "experiment.baseline")
        if baseline not in chosen:
            raise self._error(
                "experiment.baseline",
                f"{baseline!r} is not run. Add it to experiment.modes, or choose one of: {', '.join(chosen)}.",
            )
        experiment.update(modes=chosen, baseline=baseline)
        keys["modes"] = own | {name: {"solver": name} for name in chosen if name in self.extra_solvers}

    def passed_variables(self, keys: dict[str, Any]) -> None:
        models = [keys["llm"], *_llm_overrides(keys).values()]
        shared = LlmSettings.model_validate(keys["llm"])
        secrets = {shared.overridden(llm).key_variable for llm in models}
        for name in keys.get("test_evaluation", {}).get("pass_env", ()):
            if not _VARIABLE.fullmatch(name):
                raise self._error("test_evaluation.pass_env", "expected names of variables, without `$` or a value.")
            if name in secrets:
                raise self._error(
                    "test_evaluation.pass_env",
                    f"{name} holds the API key, which generated code must not see. Remove it.",
                )

    def readable_folders(self, keys: dict[str, Any]) -> None:
        for at, path in enumerate(keys.get("test_evaluation", {}).get("readable", ())):
            if not path.exists():
                origin = self.root.origin_of(f"test_evaluation.readable.{at}")
                raise origin.error("test_evaluation.readable", f"{path} does not exist. Correct the path.")

    def outputs(self, keys: dict[str, Any], stem: str) -> None:
        projects: list[Path] = [one["path"] for one in keys.get("projects", [keys["project"]]) if one.get("path")]
        output = keys.setdefault("output", {})
        if "dir" not in output:
            output["dir"] = (self.root.origin.folder / "results" / stem).resolve()
            while project := next(filter(output["dir"].is_relative_to, projects), None):
                if project == project.parent:
                    break
                output["dir"] = project.parent / f"{project.name}-results" / stem
        for section, name in (("output", "dir"), ("extraction", "output"), ("dataset", "output")):
            key, path = f"{section}.{name}", keys.get(section, {}).get(name)
            if path and any(map(path.is_relative_to, projects)):
                raise self._error(
                    key, f"{path} is inside the project, which is only ever read. Choose a path outside it."
                )
            if path and path.exists() and path.is_dir() != (name == "dir"):
                found, wanted = ("file", "folder") if name == "dir" else ("folder", "file")
                raise self._error(key, f"{path} is a {found}. Name a {wanted} instead.")

    def _error(self, key: str, problem: str) -> ConfigError:
        return self.root.error(key, problem)

    def path_or_name(self, text: str, key: str) -> str:
        """Return the value as an absolute path if it is a path, and unchanged if it is a name."""
        if "://" in text:
            return text
        path = path_at(self.root, key, text)
        if path.exists():
            return str(path)
        if text.startswith(("./", "../", "/", "~")):
            raise self._error(key, f"{path} does not exist. Correct the path.")
        return text

    def _spell_llm(self, llm: dict[str, Any], section: str) -> None:
        if backend := llm.get("backend"):
            llm["backend"] = self._choose(backend, [*BACKENDS, *self.extra_backends], "back end", f"{section}.backend")
        if (form := llm.get("prompt_format")) and "{prefix}" not in form:
            key = f"{section}.prompt_format"
            if "{" in form or "<" in form:
                raise self._error(key, "a template must hold {prefix}, where the code before the body goes. Add it.")
            llm["prompt_format"] = self._choose(form.strip(), PROMPT_FORMATS, "format", key)
        if url := llm.get("endpoint_url"):
            llm["endpoint_url"] = f"http://{url}" if _HOST_AND_PORT.fullmatch(url) else url
            self._check_url(llm["endpoint_url"], f"{section}.endpoint_url")
        if (variable := llm.get("api_key_env")) and not _VARIABLE.fullmatch(variable):
            # The value stays out of the message: it may well be the key.
            raise self._error(
                f"{section}.api_key_env", "expected the name of a variable, not `$NAME` or the key itself."
            )
        if llm.get("tokenizer"):
            llm["tokenizer"] = self.path_or_name(llm["tokenizer"], f"{section}.tokenizer")

    def _complete_llm(self, llm: LlmSettings, own: dict[str, Any], section: str) -> None:
        if llm.backend == "local" and not llm.model_name:
            raise self._error(
                section,
                "no model is named. Give model_name for an embedded model, provider or endpoint_url with model_name "
                "for a server, or replay_file for stored replies.",
            )
        if llm.backend == "http" and llm.service.is_cloud and _lacks_an_account(llm):
            raise self._error(
                f"{section}.provider",
                f"{llm.service.name} needs {ACCOUNTS[llm.service.name]}. Export it, or give the whole endpoint_url.",
            )
        if llm.backend == "http" and not llm.url:
            raise self._error(f"{section}.endpoint_url", "the http back end needs this key, or provider. Add one.")
        if llm.provider and llm.service.completions_path is None and not llm.is_chat:
            raise self._error(f"{section}.api", f"{llm.provider} only chats. Remove this key, and any /completions.")
        if llm.api == "responses" and llm.service.api != "openai":
            raise self._error(f"{section}.api", f"{llm.service.name} is asked through its own API. Write `chat`.")
        if llm.provider in ("vllm", "llama-server") and llm.prompt_format == "suffix" and not llm.is_chat:
            raise self._error(f"{section}.prompt_format", f"{llm.provider} takes no suffix. Name the model's format.")
        for name in _REQUIRED.get(llm.backend, ()):
            if not getattr(llm, name):
                raise self._error(f"{section}.{name}", f"the {llm.backend} back end needs this key. Add it.")
        if llm.backend == "local" and own.get("model_name"):
            own["model_name"] = self.path_or_name(own["model_name"], f"{section}.model_name")
        if (llm.price.input is None) != (llm.price.output is None):
            raise self._error(f"{section}.price", "needs both `input` and `output`, per million tokens. Add the other.")
        if llm.context_window and llm.reply_tokens >= llm.context_window:
            raise self._error(
                f"{section}.{'max_tokens' if 'max_tokens' in own else 'context_window'}",
                f"max_tokens ({llm.reply_tokens}) leaves no room for a prompt in context_window "
                f"({llm.context_window}). Lower the first or raise the second.",
            )

    def _check_url(self, url: str, key: str) -> None:
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            usable = False
        if not usable or re.search(r"\s", url):
            raise self._error(key, "expected a whole URL, such as http://localhost:8080/v1/completions.")
        if "@" in parts.netloc:
            raise self._error(key, "holds credentials, which would end up in the results. Use api_key_env instead.")

    def _check_mode_name(self, name: str, known: list[str]) -> None:
        key = f"modes.{name}"
        if not _MODE_NAME.fullmatch(name):
            raise self._error(key, "a mode's name is a letter, then up to 63 letters, digits or `_`. Rename it.")
        if name in ("and", "or", "not", *PYTEST_MARKERS):
            raise self._error(key, "this name means something else to pytest's -k and -m. Rename the mode.")
        # Letter case does not tell modes apart in `-k`, nor their folders on macOS.
        if taken := next((other for other in known if other.casefold() == name.casefold()), None):
            raise self._error(key, f"there already is a mode {taken!r}. Rename this one.")

    def _choose(self, typed: str, valid: Collection[str], what: str, key: str, index: int = 0) -> str:
        """Return the valid name that `typed` spells in any letter case, or raise with a suggestion."""
        for name in (typed, *valid):
            if name in valid and name.casefold() == typed.casefold():
                return name
        raise self.root.origin_of(f"{key}.{index}").error(key, f"unknown {what} {typed!r}. {suggestion(typed, valid)}")


def _lacks_an_account(llm: LlmSettings) -> bool:
    is_whole = "/projects/" in llm.url if llm.service.name == "vertex" else llm.url
    return not (is_whole or llm.service.address)


def _llm_overrides(keys: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Return the sections that replace keys of `llm`, by their dotted keys."""
    roles = {f"agents.{role}": keys.get("agents", {}).get(role, {}) for role in ("programmer", "test_designer")}
    modes = {f"modes.{name}": mode for name, mode in keys.get("modes", {}).items()}
    return {f"{name}.llm": section["llm"] for name, section in (roles | modes).items() if section.get("llm")}
