"""Stated limits that more than one part of the product enforces."""

MAX_DOCUMENTS = 100_000
MAX_URL_LENGTH = 8_192
MAX_WAIT_SECONDS = 60

# Text past these lengths is cut, not refused: a page has shown its subject long before.
MAX_TITLE_LENGTH = 1_000
MAX_TEXT_LENGTH = 20_000
SNIPPET_LENGTH = 300  # how much of its text a result shows of a document

# A job makes many objects and little garbage, which Python's default threshold would scan again and again.
GC_THRESHOLD = 50_000
