"""The HTTP service: validates, stores, wakes the workers and answers."""
