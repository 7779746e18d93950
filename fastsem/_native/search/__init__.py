"""The best rows for a query, among dense vectors or postings."""
