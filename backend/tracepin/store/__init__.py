"""The data folder's SQLite database and its migrations."""
