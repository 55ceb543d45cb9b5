"""Carrot2's REST protocol: its messages, and what they mean for a job."""
