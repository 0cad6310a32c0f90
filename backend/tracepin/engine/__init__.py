"""Perfetto's trace processor as a child process. Only this package speaks its protocol."""
