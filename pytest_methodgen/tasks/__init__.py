"""Choosing the tasks of a project: filters, admission, and frozen sets."""
