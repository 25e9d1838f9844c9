"""The config file: its keys, presets, reading and writing. Needs no torch."""
