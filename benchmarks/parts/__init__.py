"""One module for each part of the benchmark. Its `measure` reports to the run that it is given."""
