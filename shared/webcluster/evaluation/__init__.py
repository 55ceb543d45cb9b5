"""Scores a clustering against known answers, and reads the files that hold both."""
