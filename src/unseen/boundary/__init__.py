"""Bound a corpus to a school grade, or to any line that labelled texts can draw.

A corpus and a boundary (`model.py`) come in. The documents within the boundary go out, with a
decision for every document. Start at `stages/cascade.py`, which judges a batch. `filtering/` runs
it over shards with `engine/`, and `training/` makes a boundary from labelled texts.
"""

from unseen.boundary.explanation import explain
from unseen.boundary.filtering.dial import dial
from unseen.boundary.filtering.job import filter
from unseen.boundary.labelling import label
from unseen.boundary.training.job import fit
from unseen.boundary.validation import validate

__all__ = ["dial", "explain", "filter", "fit", "label", "validate"]
