"""Configs that take a few real steps."""

import json

from unseen.lab.config.presets import SECTIONS

_QUICK = {
    "corpus": {"documents": 600},
    "pretraining": {"size": "0.15M", "steps": 4, "context": 128, "batch_size": 2},
    "tests": {"items": 24},
    "benchmark": {"items": 8},
    "control": {"items": 4},
    "ordinary": {"items": 40},
    "problems": {"items": 120},
    "tuning": {"steps": 2, "batch_size": 4},
    "grpo": {"steps": 2, "batch_size": 4, "generations": 2, "max_new_tokens": 10},
    "concept": {"items": 6, "doses": [0, 4], "steps": 4, "steps_after": 2, "score_every": 2},
    "dose": {"rates": [0, 0.25]},
    "scoring": {"max_new_tokens": 10},
}


def write_config(folder, recipe, seeds=(0,), **changes):
    lines = [f'recipe = "{recipe}"', f"seeds = {list(seeds)}"]
    for name in SECTIONS[recipe]:
        values = _QUICK.get(name, {}) | changes.pop(name, {})
        lines += [f"[{name}]", *(f"{k} = {json.dumps(v, default=str)}" for k, v in values.items())]
    assert not changes
    path = folder / f"{recipe}.toml"
    path.write_text("\n".join(lines))
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def score(result, arm, test, metric="accuracy", step=None):
    wanted = (arm, test, metric, step)
    return next(s for s in result.scores if (s.arm, s.test, s.metric, s.step) == wanted)
