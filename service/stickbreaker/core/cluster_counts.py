"""The law of the number of tables."""

import math

from scipy import special


def expected_clusters(n: int, alpha: float, discount: float) -> float:
    """E K_n."""
    if discount == 0:
        return 1 + alpha * float(special.digamma(alpha + n) - special.digamma(alpha + 1))
    growth = special.betaln(alpha + 1, discount) - special.betaln(alpha + n, discount)
    return 1 + (alpha + discount) / discount * math.expm1(growth)
