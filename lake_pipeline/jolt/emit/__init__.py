"""Emitting: Python source for a chain. Spec text enters it only through `repr` or as a constant, never as code."""
