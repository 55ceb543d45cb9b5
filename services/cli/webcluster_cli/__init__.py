"""The `webcluster` command: the only code that knows both services."""
