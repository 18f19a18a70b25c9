"""Compares the causes in the study's results with the model-labelled ones of study-causes.jsonl.

pytest experiments/commons-cli-study.yaml && python benchmarks/causes.py experiments/results/commons-cli-study
"""

import json
import sys
from pathlib import Path

samples = (json.loads(path.read_bytes()) for path in Path(sys.argv[1]).glob("*/samples/*.json"))
found = {(sample["method_id"], sample["mode"]): sample["cause"] for sample in samples}
labels = list(map(json.loads, Path(__file__).with_name("study-causes.jsonl").read_text().splitlines()))
for name in dict.fromkeys(label["set"] for label in labels):
    own = [(label["cause"], found[label["method_id"], label["mode"]]) for label in labels if label["set"] == name]
    print(f"{name}: {sum(label == cause for label, cause in own)} of {len(own)} agree")
    print(*(f"  labelled {label}, found {cause}" for label, cause in own if label != cause), sep="\n")
