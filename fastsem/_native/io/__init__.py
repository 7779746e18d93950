"""Numbers to and from the text of files."""
