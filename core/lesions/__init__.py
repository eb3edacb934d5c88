"""Finding the parts that carry one piece of grammar, and judging what their loss shows. Works on arrays."""
