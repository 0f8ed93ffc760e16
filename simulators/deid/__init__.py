"""The study of selection strategies for de-identification, on token columns."""
