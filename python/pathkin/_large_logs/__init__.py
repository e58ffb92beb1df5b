"""Trips and routes of logs that are larger than memory."""
