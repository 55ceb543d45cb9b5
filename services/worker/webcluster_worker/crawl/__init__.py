"""Decides which of a site's URLs to fetch, and which of them are pages. `steps/discover.py` drives it."""
