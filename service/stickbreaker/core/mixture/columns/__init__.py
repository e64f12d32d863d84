"""From the caller's columns to the standard units that the sampler sees."""
