"""Headscope from Python. The command line and jobs call these same functions. Each loads only what it needs."""
