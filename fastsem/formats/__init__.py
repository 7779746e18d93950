"""Bytes to arrays and back. Nothing here knows about models."""
