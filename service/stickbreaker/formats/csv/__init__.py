"""CSV files as people save them. What is ambiguous is refused with its line, and never guessed."""
