"""One adapter a search engine: its query, paging, hits and signs of a partial reply."""
