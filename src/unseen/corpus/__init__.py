"""Reads and rewrites files of text, on disk or in object storage.

Paths come in, and a `TextBatch` of documents goes out. `storage` lists the shards and gives their
bytes. A `reader.ShardReader` asks one of the `formats` to cut those into chunks of `records`, and
`reader.parse` makes a batch of a chunk's text `fields`. `rewriting` is the way back.
"""
