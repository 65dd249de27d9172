"""Stores what the seeded cases give, one line for each.

    python -m tests.released.make_outputs [CASE ...]

The stored outputs are those of release 0.1.0. Name a case only to add it, or when its fills are
meant to change; the other lines stay as they are.
"""

import json
import sys
from pathlib import Path

from tests.released.cases import CASES

STORED = Path(__file__).with_name("outputs.jsonl")


def stored_outputs():
    return dict(map(json.loads, STORED.read_text("utf-8").splitlines()))


def _rounded(values):
    return [round(value, 5) if isinstance(value, float) else value for value in values]


if __name__ == "__main__":
    outputs = stored_outputs() if sys.argv[1:] else {}
    for name in sys.argv[1:] or CASES:
        outputs[name] = {part: _rounded(values) for part, values in CASES[name]().items()}
    lines = (json.dumps([name, outputs[name]], separators=",:") + "\n" for name in CASES)
    STORED.write_text("".join(lines), "utf-8")
