"""Ratios measured side by side in one run. `python -m benchmarks [NAME ...]` calls each module's `run`."""
