"""What every route shares: bodies, problems, scheduling, streaming, keys, logs and metrics."""
