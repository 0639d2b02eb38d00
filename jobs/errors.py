class Refusal(Exception):
    """A user's mistake. The message is one line that names the cause and, if it can, the fix."""
