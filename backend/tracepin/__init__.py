"""Tracepin: from a Perfetto trace and the app's source to the line that made it slow."""

__version__ = "0.1.0"
