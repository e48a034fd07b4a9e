"""What is each person's own besides conversations: instructions, saved prompts, and leaving."""
