"""NumPy's functions, by topic. Each topic's `api` gathers its public names."""
