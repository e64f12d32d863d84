"""The Markov chains: their state, their moves, and how long they run."""
