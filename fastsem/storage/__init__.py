"""Saving and loading objects as data, so that loading never runs code from the file."""
