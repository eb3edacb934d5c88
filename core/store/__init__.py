"""The study folder and the cache of live results."""
