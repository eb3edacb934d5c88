"""What one page draws: a module or a folder for each page."""
