"""From wiki markup to plain text."""
