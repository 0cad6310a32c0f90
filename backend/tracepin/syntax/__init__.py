"""Source text to declarations and calls, with tree-sitter, where a hang can be killed."""
