"""Reads a search engine's reply as it came."""

from webcluster.inputs.results import read_reply

__all__ = ["read_reply"]
