"""A reply's Details: what its layers, model calls and tool calls did."""
