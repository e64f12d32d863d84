"""The Dirichlet-process mixture of Gaussians. `fit.py` and `scoring.py` are the ways in."""
