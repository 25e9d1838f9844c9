"""What a model knows: the measures, and the `probe` job."""
