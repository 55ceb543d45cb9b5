"""The steps of a job, as plain functions. `tasks.py` puts them in order."""
