"""Headscope from Python. The command line and jobs call these same functions. Each imports only what it needs."""
