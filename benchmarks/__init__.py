"""exactrl beside the Storm model checker, on the same instances. Run `python -m benchmarks --help`."""
