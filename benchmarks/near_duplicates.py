"""How many altered copies the likeness finds, and how many different images it takes for one.

python -m benchmarks.near_duplicates FOLDER...
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import pyvips

from benchmarks.markdown import print_table
from datasets.images.likeness import LikenessIndex, likeness_of


def trimmed(share: float) -> Callable[[pyvips.Image], pyvips.Image]:
    def trim(image: pyvips.Image) -> pyvips.Image:
        x, y = round(image.width * share), round(image.height * share)
        return image.crop(x, y, image.width - 2 * x, image.height - 2 * y)

    return trim


CHANGES: dict[str, Callable[[pyvips.Image], pyvips.Image]] = {
    "A quarter of the size, at JPEG quality 50": lambda image: image.resize(0.25),
    "Brighter": lambda image: image.gamma(exponent=1.5),
    "1% cut from each edge": trimmed(0.01),
    "3% cut from each edge": trimmed(0.03),
    "10% cut from each edge": trimmed(0.1),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    paths = [p for folder in parser.parse_args().folders for p in sorted(folder.rglob("*.jpg"))]
    index, found = LikenessIndex(), Counter[str]()
    with tempfile.NamedTemporaryFile(suffix=".jpg") as copy:

        def describe(image: pyvips.Image, quality: int) -> tuple[str, int, int]:
            image.jpegsave(copy.name, Q=quality)
            return likeness_of(Path(copy.name)), image.width, image.height

        pyvips.cache_set_max(0)
        for number, path in enumerate(paths):
            image = pyvips.Image.thumbnail(str(path), 720, size="down").copy_memory()
            own = describe(image, 82)
            if (twin := index.nearest(*own)) is not None:
                print(f"Taken for one: {paths[twin]} and {path}")
                continue
            index.add(number, *own)
            for name, change in CHANGES.items():
                found[name] += index.nearest(*describe(change(image), 50)) == number
    rows = [[name, f"{found[name]} of {len(index.ids)}"] for name in CHANGES]
    print_table(["Copy", "Found"], rows)


if __name__ == "__main__":
    main()
