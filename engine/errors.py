"""The one exception that users are meant to read."""


class DeLightError(Exception):
    """Something that the user can put right. The message is one line and names the cause."""
