"""The SQL schema and every query. SQL is the truth about jobs; the broker only wakes workers."""
