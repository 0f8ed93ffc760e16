"""What all simulators share: the runner, its cache, statistics, plots and the report."""
