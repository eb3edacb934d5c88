"""Starting the dashboard's server, and deciding who may do what on it."""
