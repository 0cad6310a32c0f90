"""What can run in a section: forward from its site, and backward from an effect."""
