"""The caches, atomic writes and fingerprints."""
