"""How good each annotator's work is, how long it takes, and the best labels to learn from."""
