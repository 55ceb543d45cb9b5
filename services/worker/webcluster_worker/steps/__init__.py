"""A job's steps: search, split (large jobs only), read, then cluster or assign. `run.py` orders them."""
