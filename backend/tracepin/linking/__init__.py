"""Anchors to code: from a label or a frame to its site, and from the site to its cause."""
