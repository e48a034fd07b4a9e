"""Several nodes on real servers, and what faults do to them."""
