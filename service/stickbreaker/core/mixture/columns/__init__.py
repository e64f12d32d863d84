"""From the caller's columns to the intervals and levels that the sampler sees."""
