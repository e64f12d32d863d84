"""From sampled partitions to one label for each row."""
