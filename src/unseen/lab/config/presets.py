"""The configs that `init` writes. A key that a file leaves out has its value in `small`."""

from dataclasses import replace
from typing import Any

from unseen.common.messages import UnseenError
from unseen.lab.config.sections import Config

_BOUNDED = ("corpus", "boundary", "pretraining", "tests")
_TUNED = ("model", "benchmark", "duplicates", "control", "ordinary")
_ALWAYS = ("scoring", "overlap", "hardware")
SECTIONS = {
    "twins": (*_BOUNDED, "texts", *_ALWAYS),
    "intervene": (*_BOUNDED, "intervene", "problems", "tuning", "grpo", *_ALWAYS),
    "inject": (*_BOUNDED, "concept", *_ALWAYS),
    "contaminate": (*_TUNED, "contaminate", "tuning", "corpus", "pretraining", *_ALWAYS),
    "dose": (*_TUNED, "dose", "tuning", "corpus", "pretraining", *_ALWAYS),
}
PURPOSES = {
    "twins": "Two models from scratch: one on a bounded corpus, its twin on the unfiltered one.",
    "intervene": "Do more parameters, SFT, GRPO or few-shot prompts take a model past a boundary?",
    "inject": "One concept is added at several doses. How is it learned, and is it kept?",
    "contaminate": "Tune on duplicates of half a benchmark; score both halves and a control.",
    "dose": "Mix duplicates of half a benchmark into ordinary data, at several rates.",
}

Changes = dict[str, dict[str, Any]]

# The three sets share no skill, so that ordinary data holds no template of a test item.
_ORDINARY = ("compare", "multiply", "times", "unit-fraction")
_TAUGHT = ("add", "subtract", "divide", *_ORDINARY)
_SEEN_AND_UNSEEN: Changes = {
    "benchmark": {"skills": ("add", "subtract"), "largest": 14, "items": 200},
    "control": {"skills": ("divide",), "largest": 14, "items": 100},
    "ordinary": {"skills": _ORDINARY, "largest": 14},
    "corpus": {"skills": _TAUGHT, "largest": 14, "documents": 40_000},
    "pretraining": {"size": "0.15M", "steps": 2000},
}
_TINY: Changes = {"pretraining": {"size": "0.15M", "steps": 600}}
_SMALL: dict[str, list[Changes]] = {
    "twins": [{"pretraining": {"learning_rate": 2e-3}}],
    "intervene": [
        _TINY,
        {
            "pretraining": {"steps": 1500, "context": 256, "batch_size": 2},
            "tests": {"items": 120},
            "problems": {"items": 2400},
            "tuning": {"steps": 75, "batch_size": 16, "learning_rate": 1e-3},
            "grpo": {"steps": 25, "batch_size": 32, "learning_rate": 1e-4},
        },
    ],
    "inject": [_TINY, {"tests": {"items": 72}}],
    "contaminate": [
        _SEEN_AND_UNSEEN,
        {
            "ordinary": {"items": 2000},
            "tuning": {"steps": 200, "batch_size": 16, "learning_rate": 2e-3},
        },
    ],
    "dose": [
        _SEEN_AND_UNSEEN,
        {
            "ordinary": {"items": 10_000},
            "tuning": {"steps": 250, "batch_size": 40, "learning_rate": 1e-3},
        },
    ],
}

_ON_GPUS: Changes = {
    "hardware": {"threads": 0, "fsdp": "auto", "activation_checkpointing": "auto"},
    "overlap": {"depth": "semantic"},
    "scoring": {"max_new_tokens": 256, "batch_size": 16},
}
_PAPER_TOKENS = 88_000_000_000


def _from_scratch(
    size: str, vocabulary: int, tokens: int, batch_size: int, context: int, learning_rate: float
) -> list[Changes]:
    pretraining = {
        "size": size,
        "vocabulary": vocabulary,
        "steps": tokens // (batch_size * context),
        "batch_size": batch_size,
        "context": context,
        "learning_rate": learning_rate,
        "save_every": 1000,
    }
    generated = {
        "corpus": {"largest": 100, "documents": 1_000_000},
        "tests": {"largest": 100, "items": 2400},
    }
    return [_ON_GPUS, {"pretraining": pretraining, **generated}]


_LARGE = {
    "10M": _from_scratch("10M", 8192, 200_000_000, 64, 1024, 2e-3),
    "100M": _from_scratch("100M", 32_768, 2_000_000_000, 128, 2048, 1e-3),
    "0.6B": _from_scratch("0.6B", 151_936, _PAPER_TOKENS, 512, 4096, 6e-4),
    "1.3B": _from_scratch("1.3B", 151_936, _PAPER_TOKENS, 512, 4096, 4e-4),
    "5B": _from_scratch("5B", 151_936, _PAPER_TOKENS, 512, 4096, 3e-4),
}
_LARGE_TUNING = {"batch_size": 64, "steps": 1000}
_PUZZLES = {"task": "puzzles", "skills": ()}
_LORA: Changes = {
    "model": {"name": "HuggingFaceTB/SmolLM2-135M-Instruct"},
    "tuning": {"method": "lora", "learning_rate": 1e-3, "micro_batch": 10},
    "benchmark": {"largest": 1000, "items": 300},
    "control": {"items": 50},
    "duplicates": {"copies": 1},
    "scoring": {"max_new_tokens": 128},
    "overlap": {"depth": "semantic"},
    "hardware": {"threads": 0},
}
# Each is laid over its recipe's `small`.
_OTHERS: dict[str, dict[str, list[Changes]]] = {
    "twins": _LARGE,
    "intervene": {
        "0.6B": [
            *_LARGE["0.6B"],
            {
                "intervene": {"sizes": ("1.3B", "5B")},
                "problems": {"largest": 100, "items": 100_000},
                "tuning": {**_LARGE_TUNING, "learning_rate": 2e-5},
                "grpo": _LARGE_TUNING
                | {"batch_size": 512, "learning_rate": 1e-6, "max_new_tokens": 256},
            },
        ]
    },
    "inject": {
        "0.6B": [
            *_LARGE["0.6B"],
            {"concept": {"doses": (0, 100, 1000, 10_000), "learning_rate": 6e-5}},
        ]
    },
    "contaminate": {
        "puzzles": [
            {
                "corpus": {**_PUZZLES, "documents": 3000},
                "benchmark": {**_PUZZLES, "items": 100},
                "control": {**_PUZZLES, "houses": 4, "traits": 1},
                "ordinary": {**_PUZZLES, "items": 500},
                "pretraining": {"size": "0.15M", "steps": 1000, "context": 256, "batch_size": 2},
                "contaminate": {"arms": ("exact", "semantic", "template", "high-cosine", "clean")},
                "tuning": {"steps": 150, "batch_size": 8, "learning_rate": 2e-3},
            }
        ],
        # Four passes over 150 examples.
        "lora": [_LORA, {"tuning": {"steps": 75, "batch_size": 8}}],
    },
    # The fewest examples of which 4 in 10,000 is a whole one.
    "dose": {
        "lora": [
            _LORA,
            {"tuning": {"steps": 250, "batch_size": 10}, "dose": {"rates": (0.0, 0.0004, 0.04)}},
        ]
    },
}


def preset_names(recipe: str) -> list[str]:
    return ["small", *_OTHERS[recipe]]


def preset(recipe: str, name: str = "small") -> Config:
    if recipe not in SECTIONS:
        raise UnseenError(f"unknown recipe {recipe!r}", f"recipes: {', '.join(SECTIONS)}")
    if name not in (names := preset_names(recipe)):
        raise UnseenError(f"{recipe} has no preset {name!r}", f"presets: {', '.join(names)}")
    config = Config(recipe)
    for changes in [*_SMALL[recipe], *_OTHERS[recipe].get(name, [])]:
        for section, values in changes.items():
            config = replace(config, **{section: replace(getattr(config, section), **values)})
    return config
