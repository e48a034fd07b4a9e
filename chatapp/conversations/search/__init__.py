"""Finding a message. `terms` decides what matches what, once, and the databases only look its terms up."""
