"""Results as frames, tables, layers and maps. It takes plain values, and knows no result class."""
