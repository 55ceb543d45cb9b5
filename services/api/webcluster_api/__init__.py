"""The HTTP service: validates and stores jobs, publishes their first tasks, and answers."""
