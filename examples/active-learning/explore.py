"""Finds, in each third of the range, where the models disagree most."""

import json
import os
from pathlib import Path

models: list[dict[float, float]] = [dict(json.loads(it.read_text())) for it in Path("models").iterdir()]


def spread(x: float) -> float:
    return max(it[x] for it in models) - min(it[x] for it in models)


worst: list[float] = [max((x for x in models[0] if start <= x < start + 1), key=spread) for start in range(3)]
found = dict(zip(["first", "second", "third"], worst), disagreement=max(map(spread, worst)))
Path(os.environ["SORTIE_METRICS"]).write_text(json.dumps(found) + "\n")
