"""The taggers beside their peers. Run `python -m benchmarks.taggers --help`."""
