"""The scripts that make the built-in grade boundaries.

Run `words`, `grades` (with the `transformer` extra) and `audience`, in that order, and then
`python -m perf.boundary.accuracy --store-leaks --publish`. They read the fit side of the shared
data, NLTK's data, and the repositories in `perf/boundary/sources.py`. The lessons and questions in
`written.jsonl` are model-written, and nobody has checked their labels.
"""
