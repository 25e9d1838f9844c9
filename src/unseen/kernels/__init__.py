"""Passes over text, compiled by Numba. Plain arrays come in, and plain arrays go out.

A job's own kernels are in its folder, and those that several use are here. Start at `tokens.py`.
These arguments mean the same in every kernel:

- `data`: the UTF-8 bytes of all texts, end to end.
- `bounds`: n + 1 offsets, where text i is `[bounds[i], bounds[i + 1])`. `documents` is the same,
  in tokens. `firsts` and `ends` give such ranges as two arrays.
- `terms`, `flags`, `keys`: for each token, its number in the vocabulary, its bits, and its hash.
- `windows`: rows of (form, start token, end token, document).
- `low`, `high`: the tokens of the document in hand.
"""
