"""Reading and writing users' files and frames."""
