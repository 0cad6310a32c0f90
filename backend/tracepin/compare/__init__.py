"""Many traces at once: two builds against each other, and a fleet's causes in order."""
