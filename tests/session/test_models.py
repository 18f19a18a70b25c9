"""Whole runs, for what the session adds to a model: batches, streams, warnings and the time left."""

import os
import pty
import sys

import pytest

from tests.llm.tiny_model import write_model
from tests.support.lab import COUNT, RIGHT
from tests.support.scripted_server import ScriptedServer, stream

pytestmark = pytest.mark.slow

TEXT_ONLY = {"compilability": {"enabled": False}, "dataset": {"include": [COUNT]}}
NOTING_BATCHES = """
from pytest_methodgen.llm.local import LocalBackend

generate_batch = LocalBackend.generate_batch

def noted(self, requests):
    with open("batches.txt", "a") as file:
        print(sorted({(request.mode, request.repeat) for request in requests}), file=file)
    return generate_batch(self, requests)

LocalBackend.generate_batch = noted
"""


def test_the_selected_modes_and_generations_of_a_method_make_one_batch(lab):
    model = write_model(lab.path / "tiny", max_position_embeddings=4096)
    lab.pytester.makeconftest(NOTING_BATCHES)
    modes = {"modes": ["no_augmentation", "ordered_augmentation", "retrieval_augmentation"]}
    lab.experiment(llm={"model_name": model, "max_tokens": 4, "num_generations": 2}, experiment=modes, **TEXT_ONLY)

    result = lab.run("-m", "not retrieval_augmentation")

    batch = [(mode, repeat) for mode in modes["modes"][:2] for repeat in (0, 1)]
    assert (lab.path / "batches.txt").read_text().splitlines() == [str(batch)]
    result.stdout.fnmatch_lines(["*has no fill-in-the-middle markers*", "*at temperature 0 the 2 generations*"])


def test_a_single_request_hangs_up_after_the_body_and_marks_its_usage(lab):
    def respond(request):
        return stream({"choices": [{"text": text}]} for text in (RIGHT[COUNT], "\n", "int more", "() {}"))

    with ScriptedServer(respond) as server:
        lab.experiment(server=server, experiment={"modes": ["no_augmentation"]}, **TEXT_ONLY)
        lab.run().assert_outcomes(passed=1)

    sample = lab.samples()[COUNT, "no_augmentation"]
    assert (sample["generated"], sample["reply"]) == (RIGHT[COUNT], RIGHT[COUNT] + "\nint more")
    assert sample["llm_response"]["usage"]["estimated"] is True


def test_the_items_show_the_time_left_as_a_bar_on_a_terminal_and_in_lines_elsewhere(lab, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    lab.pytester.makeconftest("from pytest_methodgen.session import ticker\nticker.LINE_SECONDS = 0")
    lab.experiment(replies=[(COUNT, RIGHT[COUNT])], **TEXT_ONLY)

    logged = lab.run().stdout
    reader, writer = pty.openpty()
    command = [sys.executable, "-m", "pytest", "e.yaml", "-q", "--methodgen-fresh"]
    with (
        lab.pytester.popen(command, stdout=writer, stderr=writer) as run,
        os.fdopen(reader, "rb", buffering=0) as screen,
    ):
        shown = b""
        while b" passed" not in shown:
            shown += screen.read(4096)
        run.wait()
    os.close(writer)

    logged.fnmatch_lines(["methodgen: 1 of 3 items, about 00:* left"])
    assert "\x1b" not in logged.str()
    assert b"| 2 of 3 items, about 00:" in shown
    assert b"methodgen: 1 of 3" not in shown


def test_a_model_that_may_start_inside_its_thoughts_is_read_to_the_end(lab):
    draft, answer = (f"```java\nint count(String word, char letter) {{ return {n}; }}\n```" for n in (1, 2))
    choices = [{"delta": {"content": text}} for text in (draft, "\nNo.", "</think>", answer)] + [
        {"finish_reason": "stop"}
    ]
    with ScriptedServer(lambda request: stream({"choices": [choice]} for choice in choices)) as server:
        llm = {"model_name": "DeepSeek-R1-Distill", "api": "chat"}
        lab.experiment(server=server, llm=llm, experiment={"modes": ["no_augmentation"]}, **TEXT_ONLY)
        lab.run()

    assert lab.samples()[COUNT, "no_augmentation"]["generated"] == " return 2; }"
