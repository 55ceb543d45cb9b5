"""Vectors in, groups out."""
