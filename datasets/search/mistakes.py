"""How much each region's material disagrees with those of the regions that look like it."""

import numpy as np
from numpy.typing import NDArray

from datasets.models import Project, Region
from datasets.models.labels import VOUCHED_FOR
from datasets.search.matrices import WIDTH, Floats, Matrix, matrix_of

# More teach little, and take time.
MOST_TEACHERS = 8000
RIDGE = 0.25


def disagreements(project: Project) -> tuple[NDArray[np.int64], Floats]:
    """Region ids, and a score for each: over 0 if another material fits better than its own."""
    matrix, regions = matrix_of(project, Region), Region.objects.filter(project=project).standing()
    labelled = np.array(regions.filter(search_owed=False).values_list("id", "material"), np.int64)
    labelled = labelled.reshape(-1, 2)
    ids, at, rows = np.intersect1d(labelled[:, 0], matrix.ids, True, return_indices=True)
    if not len(ids):
        return ids, np.zeros(0, np.float32)
    # A model's unreviewed regions are judged, and teach nothing.
    guessed = regions.exclude(VOUCHED_FOR).values_list("id", flat=True)
    teaches = ~np.isin(ids, np.fromiter(guessed, np.int64))
    return ids, margins(matrix, rows, np.unique(labelled[at, 1], return_inverse=True)[1], teaches)


def margins(
    matrix: Matrix, rows: NDArray[np.intp], classes: NDArray[np.intp], teaches: NDArray[np.bool_]
) -> Floats:
    """By a ridge regression in which no region has a say about itself."""
    class_count, teachers = classes.max() + 1, np.flatnonzero(teaches)
    if class_count < 2 or not len(teachers):
        return np.zeros(len(rows), np.float32)
    teachers = _evenly(teachers, classes[teachers])
    vectors, said = matrix.vectors(rows[teachers])[:, 0], np.eye(class_count)[classes[teachers]]
    mean, usual = vectors.mean(axis=0), said.mean(axis=0)
    centred = vectors - mean
    spread = centred.T @ centred + RIDGE * np.eye(WIDTH, dtype=np.float32)
    influence = np.linalg.inv(spread) @ centred.T
    weights = (influence @ (said - usual)).astype(np.float32)
    fits = matrix.times(weights)[rows, 0] - mean @ weights + usual
    # The closed form of leaving each teacher out in turn.
    own_say = np.einsum("tw,wt->t", centred, influence)[:, None]
    fits[teachers] = (fits[teachers] - own_say * said) / (1 - own_say)
    own = fits[np.arange(len(rows)), classes]
    fits[np.arange(len(rows)), classes] = -np.inf
    return np.asarray(fits.max(axis=1) - own, np.float32)


def _evenly(teachers: NDArray[np.intp], classes: NDArray[np.intp]) -> NDArray[np.intp]:
    """All, or else a sample in which the classes take turns, so that a rare one loses none."""
    order = np.random.default_rng(0).permutation(len(teachers))
    by_class = order[np.argsort(classes[order], kind="stable")]
    turns = np.arange(len(teachers)) - np.searchsorted(classes[by_class], classes[by_class])
    return teachers[by_class[np.argsort(turns, kind="stable")[:MOST_TEACHERS]]]
