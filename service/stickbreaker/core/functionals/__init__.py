"""The posterior of a statistic of G: its mean, its spread, a quantile, or its share above a threshold."""
