"""Entity taggers, their training and their files."""
