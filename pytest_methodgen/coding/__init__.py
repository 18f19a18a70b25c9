"""Coding agents as solvers: a sealed copy of the project, the agent's run in it, and what it leaves behind."""
