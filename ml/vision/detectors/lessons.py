"""The examples as a detector trains on them: each picture is decoded once, and kept on disk."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ml.vision.detectors.evidence import Evidence
from ml.vision.detectors.squares import Square, read_batches
from ml.vision.examples import Example
from ml.vision.nets.training import Run
from ml.vision.nets.whole_files import written_whole


@dataclass(frozen=True, eq=False)
class Lesson:
    example: Example
    evidence: Evidence
    file: Path


class Lessons:
    """Those of the examples that have a box or an absent class: the rest can teach nothing."""

    def __init__(self, examples: Sequence[Example], class_count: int, folder: Path) -> None:
        self.all = [
            Lesson(example, Evidence.of(example, class_count), folder / example.picture.key)
            for example in examples
            if example.instances or example.absent
        ]
        if not any(example.instances for example in examples):
            raise ValueError("A detector needs at least one box to learn from.")
        folder.mkdir(parents=True, exist_ok=True)
        # A picture of many boxes has more to teach, though not in proportion: they are alike.
        worths = np.sqrt([max(len(lesson.example.instances), 1) for lesson in self.all])
        self._chances = worths / worths.sum()

    def prepare(
        self, side_px: int, encode: Callable[[list[Square]], Iterable[bytes]], run: Run
    ) -> None:
        """Write each lesson's file, unless an interrupted run has already."""
        missing = [lesson for lesson in self.all if not lesson.file.exists()]
        batches = read_batches([lesson.example.picture for lesson in missing], side_px)
        contents = (content for squares in batches for content in encode(squares))
        done = len(self.all) - len(missing)
        for lesson, content in zip(missing, contents, strict=True):
            with written_whole(lesson.file) as file:
                file.write(content)
            done += 1
            run.progress("Reading images", done, len(self.all))

    def draw(self, count: int, rng: np.random.Generator) -> list[Lesson]:
        return [self.all[index] for index in rng.choice(len(self.all), count, p=self._chances)]
