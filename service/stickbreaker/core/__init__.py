"""The mathematics: one textbook idea to a file, on NumPy arrays, with no knowledge of the web."""
