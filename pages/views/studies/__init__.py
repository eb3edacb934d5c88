"""What the Studies page draws."""
