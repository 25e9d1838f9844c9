"""Contaminates a real model on purpose, and asks `scan` and `lab detect` about each arm."""
