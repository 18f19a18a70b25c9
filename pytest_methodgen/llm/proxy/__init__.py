"""The proxy through which a coding agent reaches its model."""
