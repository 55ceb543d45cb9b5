"""The routes, one module for each group in the API's documentation."""
