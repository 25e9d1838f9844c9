"""Experiments on what exposure does to a model. Opening a model needs the `lab` extra.

A config file comes in, and trained models, scores and a report go out. Start at `job.run`, which
leads to `experiment.conduct` and one of `recipes/`. `probes/job.py` tests a single model,
and `detection/job.py` asks whether one has seen a benchmark.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
