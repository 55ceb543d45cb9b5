"""Sentence encoders: finding their files, running them, and choosing one for a list."""
