"""From a label or a framework slice to the code that writes it."""
