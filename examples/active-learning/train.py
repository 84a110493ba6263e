"""Tabulates a curve through the nearest labelled points."""

import json
import math
import os
from pathlib import Path

labels: dict[float, float] = dict(json.loads(it.read_text()) for it in Path("labels").iterdir())


def predict(x: float) -> float:
    near = sorted(labels, key=lambda it: abs(it - x))[: int(os.environ["neighbours"])]
    return sum(labels[a] * math.prod((x - b) / (a - b) for b in near if b != a) for a in near)


Path("model.json").write_text(json.dumps([[i / 100, predict(i / 100)] for i in range(301)]))
