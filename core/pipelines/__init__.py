"""Studies as lists of work units, what is read from them, and the live worker."""
