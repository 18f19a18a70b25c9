"""Solvers turn a task into an answer: by one request, or by an agent loop such as AgentCoder."""
