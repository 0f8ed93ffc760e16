"""Compare strategies on a corpus with a simulated team, before spending money."""
