"""Finding whatever may identify someone, and replacing it."""
