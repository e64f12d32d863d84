"""Bytes in and out: JSON and CSV in; JSON, NDJSON and Arrow out."""
