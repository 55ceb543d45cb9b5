"""The SQL schema and every query. SQL is the record of every job; the broker's messages carry only ids."""
