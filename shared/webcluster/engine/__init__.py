"""Text in, labelled clusters out. Knows nothing of HTTP, SQL or Celery."""
