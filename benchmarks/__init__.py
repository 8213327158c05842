"""Tidepool beside its peers and its targets: `python -m benchmarks --help`."""
