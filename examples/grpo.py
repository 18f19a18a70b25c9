"""Trains a small model against the judge with TRL's GRPO, on the CPU.

pip install trl ".[local]"
python examples/grpo.py [EXPERIMENT] [MODEL] [STEPS]
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean
from typing import Any

from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from pytest_methodgen import open_judge


def main(
    file: str = str(Path(__file__).with_name("grpo.yaml")), model: str = "HuggingFaceTB/SmolLM2-135M", steps: str = "20"
) -> None:
    with open_judge(file) as judge, tempfile.TemporaryDirectory() as folder:
        judging = []

        def reward(**batch: Any) -> list[float | None]:
            """This is `judge.reward`, timed."""
            started = time.monotonic()
            rewards = judge.reward(**batch)
            judging.append((time.monotonic() - started, rewards))
            return rewards

        def held_out_reward() -> float:
            judging.clear()
            trainer.evaluate()
            return fmean(one for _, rewards in judging for one in rewards if one is not None)

        settings = GRPOConfig(
            output_dir=folder,
            max_steps=int(steps),
            num_generations=8,
            per_device_train_batch_size=8,
            per_device_eval_batch_size=8,
            max_completion_length=48,
            temperature=0.7,
            learning_rate=1e-5,
            logging_steps=1,
            save_strategy="no",
            use_cpu=True,
            bf16=False,
            gradient_checkpointing=False,
            report_to=[],
        )
        trainer = GRPOTrainer(
            model=model,
            args=settings,
            reward_funcs=reward,
            train_dataset=Dataset.from_list(judge.rows("train", chat=False)),
            eval_dataset=Dataset.from_list(judge.rows("held_out", chat=False)),
        )
        before, started = held_out_reward(), time.monotonic()
        judging.clear()
        trainer.train()
        share = sum(seconds for seconds, _ in judging) / (time.monotonic() - started)
        print(f"Held-out reward: {before:.3f} before, {held_out_reward():.3f} after. The judge's share: {share:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
