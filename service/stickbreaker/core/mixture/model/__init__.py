"""The fitted model: what it holds, how it is put together, and how it is stored."""
