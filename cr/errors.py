"""The one exception that users are meant to read."""


class CrError(Exception):
    """Bad input or a missing prerequisite. The message is one line that names the file and the cause."""
