"""Stands for the costly calculation."""

import json
import math
import os
from pathlib import Path

x: float = float(os.environ["x"])
Path("label.json").write_text(json.dumps([x, math.sin(2 * x)]))
