"""Runs a job over a corpus's shards: on threads or on Ray, in parts, and resumably.

Shards and a job come in, and a journal of finished units of work goes out. `running.what_is_left`
compares the shards with the journal, and `running.run_job` does the rest. The scan's units are
runs of chunks (`units.py`). Jobs that write a copy of each shard, such as `clean` and the
boundary's filter, take a whole shard as a unit, and start at `passes.open_work`.
"""
