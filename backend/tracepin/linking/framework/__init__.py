"""From the framework's own slices to the app's code that runs in them, for apps with no labels."""
