"""The wire format. Each constraint is written once, as a type."""
