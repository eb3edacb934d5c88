"""The only code that knows an architecture: loading, gates, the judge and its training."""
