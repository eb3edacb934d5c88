"""Probes for a concept, erasers that remove it, and what a model loses by that."""
