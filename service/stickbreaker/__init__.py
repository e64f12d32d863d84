"""A stateless REST service for the Dirichlet process."""

__version__ = "0.1.0"
