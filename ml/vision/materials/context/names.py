"""The classes that SigLIP is asked about. Each list credits its source."""

from pathlib import Path


def _lines(file_name: str) -> list[str]:
    lines = Path(__file__).with_name(file_name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


OBJECTS = tuple(_lines("objects.txt"))
IS_INDOOR = {
    name: side == "indoor" for name, side in (line.split(",") for line in _lines("places.txt"))
}
PLACES = tuple(IS_INDOOR)
