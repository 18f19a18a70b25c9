"""The embedded Granite beside transformers, on the study's prompts: agreement, and items per hour.

pip install transformers torch
python benchmarks/embedded.py [METHODS]
"""

import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import log_softmax
from transformers import AutoModelForCausalLM, AutoTokenizer

from pytest_methodgen.answers.replies import body_is_closed
from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.llm.local import LocalBackend
from pytest_methodgen.llm.text import first_stop
from pytest_methodgen.records import Prompt, Request

MODEL = "ibm-granite/granite-4.0-350m"
STUDY = Path(__file__).parent.parent / "experiments/commons-cli-study.yaml"
MAX_TOKENS = 256

Batch = Sequence[Request]


def study_requests(methods: int) -> list[list[Request]]:
    """Give the requests of the study's first methods, with a method's four modes together."""
    with tempfile.NamedTemporaryFile() as file:
        command = [Path(sys.executable).with_name("methodgen"), "export", STUDY, "-o", file.name]
        subprocess.run([*command, "--set", f"dataset.sample_count={methods}"], check=True, stdout=subprocess.DEVNULL)
        rows = list(map(json.loads, Path(file.name).read_text().splitlines()))
    requests = (
        Request(method_id=row["method_id"], mode=row["mode"], prompt=Prompt(text=row["prompt"], stop=row["stop"]))
        for row in rows
    )
    return [list(own) for _, own in itertools.groupby(requests, lambda request: request.method_id)]


class Transformers:
    """It runs in float32, and stops where the embedded model would."""

    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
        self.model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)

    def written(self, batch: Batch) -> int:
        inputs = self.tokenizer([request.prompt.text for request in batch], return_tensors="pt", padding=True)
        start, stops = inputs.input_ids.shape[1], batch[0].prompt.stop

        def has_ended(ids: Any, scores: Any, **_: Any) -> Any:
            texts = self.tokenizer.batch_decode(ids[:, start:])
            return torch.tensor([body_is_closed(text) or first_stop(text, stops) is not None for text in texts])

        ids = self.model.generate(**inputs, max_new_tokens=MAX_TOKENS, do_sample=False, stopping_criteria=[has_ended])
        return int((ids[:, start:] != self.tokenizer.pad_token_id).sum())


def timed(title: str, batches: Sequence[Batch], written: Callable[[Batch], int]) -> None:
    started = time.monotonic()
    tokens = sum(map(written, batches))
    seconds, items = time.monotonic() - started, sum(map(len, batches))
    print(f"| {title} | {tokens} | {seconds:.0f} s | {items * 3600 / seconds:.0f} |", flush=True)


def agreement(prompts: Sequence[list[int]], theirs: Transformers, engine: Any) -> None:
    same, divergences = [], []
    for ids in prompts:
        with torch.no_grad():
            reference = log_softmax(theirs.model(torch.tensor([ids])).logits[0].numpy(), axis=1)
        ours = log_softmax(engine.logits(ids), axis=1)
        same += list(reference.argmax(axis=1) == ours.argmax(axis=1))
        divergences += list((np.exp(reference) * (reference - ours)).sum(axis=1))
    print(f"Same top token at {np.mean(same):.1%} of {len(same)} positions; mean KL {np.mean(divergences):.3f}.")


def main(methods: int) -> None:
    together = study_requests(methods)
    alone = [[request] for batch in together for request in batch]
    theirs, ours = Transformers(), LocalBackend(LlmSettings(model_name=MODEL, max_tokens=MAX_TOKENS))
    prompts = [theirs.tokenizer(request.prompt.text).input_ids for (request,) in alone]
    print(f"{len(alone)} prompts of {np.mean(list(map(len, prompts))):.0f} tokens on average")
    ours.generate(Request(method_id="", mode="", prompt=Prompt(text="class A {", stop=("\n",))))  # loads it

    def written(batch: Batch) -> int:
        return sum(reply.usage["completion_tokens"] for reply in ours.generate_batch(batch))

    print("| Engine | Tokens written | Time | Items an hour |\n|---|---|---|---|")
    timed("Embedded", together, written)
    timed("transformers, a prompt at a time", alone, theirs.written)
    timed("transformers, a method's four prompts as a batch", together, theirs.written)
    agreement(prompts[:: len(together[0])], theirs, ours._engine)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 4)
