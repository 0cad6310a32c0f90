"""Writes a diff that puts a section around each statement that may explain a finding."""
