import hashlib


def draw_for(*keys: object) -> float:
    """A number from 0 up to 1 that looks random, and is always the same for the same keys."""
    digest = hashlib.sha256(":".join(map(str, keys)).encode()).digest()
    return int.from_bytes(digest[:6]) / 2**48
