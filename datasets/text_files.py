from pathlib import Path

from jobs.errors import Refusal


def read_text(path: Path, *, max_bytes: int, name: str = "") -> str:
    """A user's text file. `name` is what the user calls it, if that is not its name on disk."""
    name = name or path.name
    if not path.is_file():
        raise Refusal(f"There is no file at {path}. Check the path.")
    if path.stat().st_size > max_bytes:
        raise Refusal(f"{name} is over the limit of {max_bytes // 2**20} MB. Split it.")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Refusal(
            f"{name} is not UTF-8 text. Save it as UTF-8 (in Excel, as “CSV UTF-8”)."
        ) from error
