class Refusal(Exception):
    """A user's mistake. The message is one line that names the cause and, if it can, the fix."""


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
