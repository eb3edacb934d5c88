"""Speed, memory and fidelity, measured on the real model. Run each with nothing else running."""
