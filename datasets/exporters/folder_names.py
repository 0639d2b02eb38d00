"""A label's name as a folder's, on any file system. `urllib.parse.unquote` gives it back."""

import hashlib
import re

# Of the 255 bytes that a file system allows.
MAX_BYTES = 240
UNSAFE = re.compile(
    r"""
    [<>:"/\\|?*\x00-\x1f\x7f]
    | %(?=[0-9a-f]{2})  # It would read as an escape.
    | \A\. | \.\Z  # Hidden, or dropped by Windows.
    | \A(?=(con|prn|aux|nul|(com|lpt)[0-9¹²³])\ *(\.|\Z)).  # Windows' devices.
    """,
    re.IGNORECASE | re.VERBOSE,
)


def folder_name(name: str) -> str:
    """One that is too long is cut, and ends in a hash of the whole."""
    escaped = UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", name).encode()
    if len(escaped) <= MAX_BYTES:
        return escaped.decode()
    return (
        f"{escaped[:MAX_BYTES].decode(errors='ignore')}~{hashlib.sha256(escaped).hexdigest()[:8]}"
    )
