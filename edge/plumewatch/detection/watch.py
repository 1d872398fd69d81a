"""Watching at one pace: scene, network, screen, verifier and tracks."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from plumewatch.arrays import Array
from plumewatch.boxes import Box
from plumewatch.detection.alarms import Alarms
from plumewatch.detection.changes import changed_window
from plumewatch.detection.emphasis import emphasised
from plumewatch.detection.network import LOGIT_STEP, LOGIT_ZERO, Response
from plumewatch.detection.options import DEFAULT_SENSITIVITY, Options
from plumewatch.detection.pace import FAR, NEAR, Pace
from plumewatch.detection.picture import BLOCK
from plumewatch.detection.regions import find_regions, ignored_blocks
from plumewatch.detection.rule import SENSITIVITY_RANGE
from plumewatch.detection.scene import Scene
from plumewatch.detection.tracks import Track, Tracks
from plumewatch.events import KINDS, Kind
from plumewatch.model import Model

FULL_PASS_INTERVAL = 15.0
"""Seconds after which the near pace looks everywhere, changed or not."""
MOST_VERIFIED = 2
REGION_FLOOR = -1.0
"""The margin from which a region is followed, since the later stages may lift it."""
_NOTHING = -LOGIT_ZERO * LOGIT_STEP
_STALE_DOUBT = 0.5
"""Logits asked for each doubling of the time between looks: more changes by itself in a longer gap."""


class Watch:
    def __init__(self, pace: Pace, picture: Array, t: float) -> None:
        self.pace = pace
        self.t = t
        self.shape = picture.shape
        self.tracks = {kind: Tracks() for kind in KINDS}
        self.margins: dict[Kind, Array] = {}
        """Each block's logit above the threshold, at the last look."""
        self._scene = Scene(pace, picture, t)
        self._full_pass_at = t

    def look(
        self, picture: Array, t: float, kinds: Sequence[Kind], model: Model, options: Options, alarms: Alarms
    ) -> Iterator[tuple[Kind, Track]]:
        """Yields the tracks that this look saw."""
        gap, self.t = t - self.t, t
        self.margins = {}
        self.tracks = {kind: self.tracks[kind] if kind in kinds else Tracks() for kind in KINDS}
        if not (window := self._window(picture[0], t, alarms)):
            return
        view = self._scene.look(picture, t, alarms.places())
        view = emphasised(view) if self.pace == FAR else view
        network = model.networks[self.pace.name]
        response = _spread(network.respond(view.crop(*window)), window, view.luma.shape)
        doubt = (DEFAULT_SENSITIVITY - options.sensitivity) * SENSITIVITY_RANGE
        doubt += _STALE_DOUBT * math.log2(max(gap / (2 * self.pace.period), 1))
        for kind in kinds:
            reviewer = model.reviewers[self.pace.name, kind]
            rule = reviewer.rule
            margins = self.margins[kind] = response.logits(self.pace.name, kind) - (rule.threshold + doubt)
            if polygons := options.ignore.get(kind):
                margins[ignored_blocks(polygons, margins.shape)] = _NOTHING
            burning = alarms.places(kind)
            sightings = []
            regions = find_regions(margins, REGION_FLOOR)
            regions += reviewer.faint_regions(margins, REGION_FLOOR, view, response)
            for rank, region in enumerate(regions):
                margin = region.margin
                # What is already an alarm needs no second opinion.
                if not any(place.gap(region.box) == 0 for place in burning):
                    margin += reviewer.opinion(region, view, response, rank < MOST_VERIFIED)
                sightings.append((region.box, margin))
            seconds = min(gap, self.pace.longest_step)
            for track in self.tracks[kind].update(sightings, rule, t, seconds, view.luma):
                yield kind, track

    def _window(self, luma: Array, t: float, alarms: Alarms) -> tuple[slice, slice] | None:
        if self.pace == NEAR and t - self._full_pass_at < FULL_PASS_INTERVAL:
            followed: list[Box] = [track.box for tracks in self.tracks.values() for track in tracks.live]
            return changed_window(self._scene.previous, luma, followed + alarms.places("fire"))
        self._full_pass_at = t
        return slice(0, luma.shape[0]), slice(0, luma.shape[1])


def _spread(response: Response, window: tuple[slice, slice], shape: tuple[int, ...]) -> Response:
    """The response to a window, set in a grid for the whole picture that has nothing elsewhere."""
    grid = (shape[0] // BLOCK, shape[1] // BLOCK)
    if response.scores.shape[:2] == grid:
        return response
    whole = Response(*(np.zeros((*grid, part.shape[2]), np.uint8) for part in response))
    place = tuple(slice(span.start // BLOCK, span.stop // BLOCK) for span in window)
    whole.scores[place], whole.features[place] = response
    return whole
