"""Makes an outline from a box and its clicks, and mends it one correction at a time."""

import hashlib
from dataclasses import replace

import numpy as np

from datasets import masks
from datasets.geometry import is_in_box
from datasets.masks import Drawing, Runs, Segmentation
from ml.vision.base import Outliner, Picture, Prompt, Window
from ml.vision.geometry import Grid, fit_grid, pixel_window
from ml.vision.outlines import finishing, heads
from ml.vision.outlines.heads import Head
from ml.vision.outlines.sam import cues
from ml.vision.outlines.sam.drafts import Draft
from ml.vision.outlines.sam.framing import choose_view
from ml.vision.outlines.sam.networks import Encoding, Networks
from ml.vision.outlines.sam.recent import Recent

DEFAULT_VIEWS = 16
_KEPT_DRAFTS = 200
_GRID_SIDE = 256


class SamOutliner(Outliner):
    """Any number of threads may use it at once."""

    def __init__(
        self,
        networks: Networks,
        *,
        views: int = DEFAULT_VIEWS,
        fitted: dict[str, Head] | None = None,
    ) -> None:
        """It keeps the encodings of so many views. `fitted` are other heads than the usual ones."""
        self.networks = networks
        self.encodings: Recent[Encoding] = Recent(views)
        self._heads = heads.fitted() if fitted is None else fitted
        self._drafts: Recent[Draft] = Recent(_KEPT_DRAFTS)

    @classmethod
    def load(cls, sam_model: str, *, views: int = DEFAULT_VIEWS) -> "SamOutliner":
        """Raises WeightsUnavailable."""
        return cls(Networks.load(sam_model), views=views)

    def is_encoded(self, picture: Picture, view_xyxy: Window) -> bool:
        return self.encodings.get((picture.key, view_xyxy)) is not None

    def encode(self, picture: Picture, view_xyxy: Window) -> Encoding:
        key = picture.key, view_xyxy
        found = self.encodings.get(key)
        return found or self.encodings.put(key, self.networks.encode(picture, view_xyxy))

    def outline(
        self, picture: Picture, prompt: Prompt, base: Segmentation | None = None
    ) -> Drawing:
        """With a `base`, the corrections mend that, and not the outline of the other clicks."""
        draft = self.draft(picture, prompt, base)
        quality = finishing.estimate(self._heads["quality"], quality_cues(draft, prompt))
        if base and not prompt.corrections:
            return Drawing(base, quality)
        return Drawing(masks.encode_runs(draft.runs, picture.size_wh, exactly=bool(base)), quality)

    def draft(self, picture: Picture, prompt: Prompt, base: Segmentation | None = None) -> Draft:
        runs = masks.runs_of(base, picture.size_wh) if base else None
        return self._draft(picture, prompt, runs, hashlib.sha256(repr(base).encode()).digest())

    def _draft(self, picture: Picture, prompt: Prompt, base: Runs | None, base_key: bytes) -> Draft:
        """Each draft on the way is kept, so that one more correction takes one more step."""
        if known := self._drafts.get(key := (picture.key, prompt, base_key)):
            return known
        if prompt.corrections:
            earlier = replace(prompt, corrections=prompt.corrections[:-1])
            before = self._draft(picture, earlier, base, base_key)
            draft = self._corrected(picture, prompt, before, is_box_sure=base is None)
        elif base is not None:
            draft = replace(self.draft(picture, prompt), runs=base)
        else:
            draft = self._first(picture, prompt)
        return self._drafts.put(key, draft)

    def first_cues(self, picture: Picture, prompt: Prompt) -> tuple[Grid, heads.Cues]:
        grid = fit_grid(pixel_window(prompt.box_xyxy, picture.size_wh), _GRID_SIDE)
        encoding = self.encode(picture, choose_view(grid.window_xyxy, picture.size_wh))
        return grid, cues.first_cues(self.networks, encoding, grid, prompt, picture.size_wh)

    def correction_cues(self, picture: Picture, prompt: Prompt, draft: Draft) -> heads.Cues:
        encoding = self.encode(picture, choose_view(draft.grid.window_xyxy, picture.size_wh))
        return cues.correction_cues(
            self.networks, encoding, draft.grid, prompt, draft.covered, draft.belief
        )

    def _first(self, picture: Picture, prompt: Prompt) -> Draft:
        grid, found = self.first_cues(picture, prompt)
        return Draft.first(self._heads["first"](found), grid, picture.size_wh)

    def _corrected(
        self, picture: Picture, prompt: Prompt, draft: Draft, *, is_box_sure: bool
    ) -> Draft:
        """The box of a stored outline is not sure, since it lacks whatever that outline lacks."""
        click, window_xyxy = prompt.corrections[-1], draft.grid.window_xyxy
        if draft.agrees_with(click):
            return draft
        if not (is_box_sure and is_in_box(click.point_xy, window_xyxy)):
            window_xyxy = draft.window_reaching(click)
        if window_xyxy != pixel_window(prompt.box_xyxy, picture.size_wh):
            # The extreme clicks are then extreme no longer.
            wider = self.draft(picture, Prompt(window_xyxy, None))
            prompt = Prompt(window_xyxy, None, prompt.corrections)
            draft = replace(wider, runs=draft.runs)
        scores = self._heads["correction"](self.correction_cues(picture, prompt, draft))
        return draft.corrected(click, scores)


def quality_cues(draft: Draft, prompt: Prompt) -> dict[str, float]:
    effort = {"corrections": float(np.tanh(len(prompt.corrections) / 3))}
    return finishing.shape_cues(draft.runs, prompt, draft.size_wh) | draft.belief_cues() | effort
