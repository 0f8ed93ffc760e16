"""Where projects keep their records and models."""
