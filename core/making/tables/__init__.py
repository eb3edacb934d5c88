"""The makers of the tables that `studies.tables` lists. Each is seeded from names, and returns rows."""
