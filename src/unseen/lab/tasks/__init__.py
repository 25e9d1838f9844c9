"""Generated problems, whose answers can be checked. All their wording is model-written."""
