"""Comparing a body that passed its tests with the true one, on the tests' calls and on their neighbours."""
