"""Tasks in the format of Harbor, a harness that runs agents in containers."""
