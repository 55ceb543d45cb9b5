"""From documents to words: languages, stems, stop words, boilerplate and copies."""
