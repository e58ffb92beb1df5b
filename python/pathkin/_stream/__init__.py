"""Clustering point streams that do not fit in memory."""
