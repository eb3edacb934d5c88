"""What the Pruning page draws."""
