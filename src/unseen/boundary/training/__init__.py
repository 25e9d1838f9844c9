"""Fits a boundary's stages to labelled texts."""
