"""The workers: search, fetch, extract, cluster and call back."""
