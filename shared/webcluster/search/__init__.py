"""One adapter a search engine, for live queries and for replies that users post."""
