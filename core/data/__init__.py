"""Suites of minimal pairs: reading, checking, downloading and splitting."""
