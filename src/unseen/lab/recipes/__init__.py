"""The experiments. Each has `prepare`, which only reads, and `conduct`."""
