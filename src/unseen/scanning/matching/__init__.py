"""Finds an index's items in a batch of documents.

A `TextBatch` comes in, and matches with their evidence go out. Start at `detector.Detector`, and
then `matcher.Matcher`, which runs the stages in order.
"""

from typing import Literal

Depth = Literal["lexical", "semantic", "deep"]
