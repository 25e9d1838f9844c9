"""Tells from a model's log-probabilities whether it has seen a benchmark.

`job.detect` leads: `texts` sets out what the model is asked, `local` or `server`
scores it, `figures` makes the four tests of the scores, and `conclusion` weighs them.
"""
