"""Stored studies, typed and read-only. Nothing here loads a model."""
