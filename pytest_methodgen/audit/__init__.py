"""Checking stored results again: verdicts against the plain build, and witnesses in a new JVM."""
