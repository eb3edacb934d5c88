"""What the Erasure page draws."""
