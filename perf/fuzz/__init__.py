"""Coverage-guided fuzzing of the project's own parsers."""
