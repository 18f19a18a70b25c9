"""Planning a run, evaluating its items, and resuming it."""
