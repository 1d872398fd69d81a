"""The mix of stories that the network is trained on."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.random import Generator

from plumewatch.arrays import Array
from plumewatch.detection.pace import FAR, NEAR, Pace
from plumewatch.detection.picture import to_planes
from plumewatch.detection.scene import Scene, View
from plumewatch.errors import BadInput
from plumewatch_export.training.samples import flames, nuisances, optics, smokes, weather
from plumewatch_export.training.samples.corpus import Corpus, Reel
from plumewatch_export.training.samples.labels import (
    CLEAR,
    SOMEWHERE,
    UNKNOWN,
    excuse_unchanged,
    flame_coloured,
    with_margin,
)
from plumewatch_export.training.samples.take import HEIGHT, WIDTH, Take, between, cut, marked_spot

Story: TypeAlias = Callable[[Generator, list[Reel], Pace], Take]

_SAMPLES_PER_TAKE = 5
_PHOTOS_PER_TAKE = 1.2
_SETTLED_LOOKS = 100


class Sample(NamedTuple):
    view: Array
    """Height × width × 8."""
    labels: Array
    """Kinds × block rows × block columns."""
    sense: str
    """The name of a pace, or "photo"."""
    staged: bool


class Episodes:
    def __init__(self, corpus: Corpus, paces: tuple[Pace, ...] = (NEAR, FAR)) -> None:
        self._corpus = corpus
        self._backdrops = corpus.backdrops
        if not self._backdrops:
            raise BadInput("training needs clear photos or clips; unlabelled pictures do not count as clear")
        stories: list[tuple[float, Pace, list[Reel], Story]] = [
            (30, FAR, corpus.clear_lookouts, self._clear),
            (5, FAR, corpus.plumes, self._plume),
            (11, FAR, corpus.clear_photos, self._clear),
            (5, FAR, corpus.clear_clips, self._clear),
            (1.5, FAR, corpus.fire_clips, self._burning),
            (1.5, FAR, corpus.flame_photos, self._burning),
            (20, NEAR, corpus.clear_clips, self._clear),
            (12, NEAR, corpus.clear_photos, self._clear),
            (4, NEAR, corpus.clear_lookouts, self._clear),
            (7, NEAR, corpus.fire_clips, self._burning),
            (4, NEAR, corpus.flame_photos, self._burning),
            (3, NEAR, corpus.smoke_photos, self._burning),
            (2, NEAR, corpus.smoke_photos, self._motionless),
        ]
        self._stories = [story for story in stories if story[2] and story[1] in paces]
        photos = [
            (42, corpus.clear_photos),
            (24, corpus.smoke_photos),
            (22, corpus.flame_photos),
            (5, corpus.clear_clips),
            (3, corpus.clear_lookouts),
            (2, corpus.fire_clips),
            (2, corpus.plumes),
        ]
        self._photos = [shelf for shelf in photos if shelf[1]]
        self._shares = {id(shelf): _fair_shares(shelf) for _, shelf in self._photos}

    def samples(self, rng: Generator) -> Iterator[Sample]:
        while True:
            _, pace, shelf, story = self._stories[_draw(rng, [story[0] for story in self._stories])]
            yield from _watch(rng, story(rng, shelf, pace))
            for _ in range(rng.poisson(_PHOTOS_PER_TAKE)):
                yield self._photo(rng)

    def _pick(self, rng: Generator, shelf: list[Reel]) -> Reel:
        return shelf[_draw(rng, self._shares[id(shelf)])]

    def _other_picture(self, rng: Generator) -> Array:
        return self._pick(rng, self._backdrops).frames[0]

    def _photo(self, rng: Generator) -> Sample:
        reel = self._pick(rng, self._photos[_draw(rng, [shelf[0] for shelf in self._photos])][1])
        look = int(rng.integers(len(reel.frames)))
        take = cut(rng, reel, [look], NEAR, between(rng, 0.5, 1.3), marked_spot(rng, reel.labels[look]))
        if not take.labels.any() and rng.random() < 0.12:
            (smokes.rendered_smoke if rng.random() < 0.7 else flames.rendered_flame)(rng, take)
        optics.film(rng, take, noiseless=False)
        return _sample(View.of_photo(to_planes(take.frames[0])), take, 0, "photo")

    def _clear(self, rng: Generator, shelf: list[Reel], pace: Pace) -> Take:
        reel = self._pick(rng, shelf)
        focus = None
        if reel.sparse and rng.random() < 0.75:
            column = rng.integers(len(reel.horizon))
            focus = np.array([reel.horizon[column], column])
        zoom = 1 if rng.random() < 0.4 else between(rng, 0.6, 1.7 if reel.sparse else 2.2)
        take = cut(rng, reel, _looks(rng, reel, pace), pace, zoom, focus)
        self._disturb(rng, take, still=len(reel.frames) == 1)
        self._ignite(rng, take)
        if rng.random() < (0.07 if reel.sparse else 0.13):
            nuisances.on_the_lens(rng, take)
        if take.pace is NEAR and rng.random() < 0.22:
            nuisances.crawler(rng, take)
        if take.pace is NEAR and rng.random() < 0.08:
            optics.gusts(rng, take)
        optics.film(rng, take, noiseless=len(reel.frames) == 1)
        return take

    def _disturb(self, rng: Generator, take: Take, still: bool) -> None:
        lookout = take.is_lookout
        if not still and not take.outdoors and rng.random() < 0.3:
            nuisances.repaint(rng, take)
        if take.pace is NEAR and rng.random() < 0.1:
            optics.overexposure(rng, take)
        if take.pace is NEAR and rng.random() < 0.1:
            nuisances.sheen(rng, take)
        if lookout and rng.random() < 0.12:
            weather.low_clouds(rng, take)
        if rng.random() < (0.25 if lookout else 0.05):
            nuisances.specks(rng, take)
        if rng.random() < (0.5 if still else 0.12 if take.outdoors else 0):
            weather.moving_sky(rng, take)
        if rng.random() < (0.3 if still else 0.04 if lookout else 0.12):
            weather.wind(rng, take)
        if rng.random() < (0.3 if take.pace is FAR else 0.06):
            weather.cloud_shadows(rng, take)
        if take.pace is FAR and rng.random() < 0.15:
            weather.creeping_light(rng, take)
        if take.pace is NEAR and rng.random() < 0.04:
            weather.mist(rng, take)
        if take.outdoors and rng.random() < 0.12:
            weather.clouds(rng, take)
        if rng.random() < (0.05 if lookout else 0.3):
            nuisances.passers_by(rng, take, self._other_picture(rng))
        night = rng.random() < (0.03 if lookout else 0.22)
        if night:
            optics.nightfall(rng, take)
        if rng.random() < (0.7 if night else 0.02 if lookout else 0.1):
            nuisances.lamps(rng, take)
        if rng.random() < (0.03 if lookout else 0.12):
            weather.light_switch(rng, take)
        if not lookout and rng.random() < 0.09:
            weather.warm_light(rng, take)
        if not lookout and rng.random() < 0.07:
            nuisances.sign(rng, take)
        if not lookout and rng.random() < 0.08:
            optics.reflection(rng, take, self._other_picture(rng))
        if not lookout and rng.random() < 0.04:
            nuisances.screen(rng, take, self._other_picture(rng))

    def _ignite(self, rng: Generator, take: Take) -> None:
        lifted_plumes = self._corpus.young_plumes
        if rng.random() < 0.55:
            if take.is_lookout and rng.random() < 0.15:
                # Shadows on the ground must not explain away what is dark in the sky.
                if rng.random() < 0.6:
                    weather.cloud_shadows(rng, take, faintest=0.25)
                smokes.sooty_smoke(rng, take)
            elif lifted_plumes and take.is_lookout and rng.random() < 0.33:
                smokes.lifted_smoke(rng, take, lifted_plumes[rng.integers(len(lifted_plumes))][1])
            elif self._corpus.smoke_photos and rng.random() < (0.22 if take.pace is FAR else 0.15):
                smokes.photographed_smoke(rng, take, self._pick(rng, self._corpus.smoke_photos))
            elif take.pace is not FAR and rng.random() < (0.25 if len(take.frames) > 13 else 0.12):
                smokes.smoke_everywhere(rng, take)
            elif take.pace is NEAR and rng.random() < 0.65:
                (smokes.curling_smoke if rng.random() < 0.4 else smokes.seeping_smoke)(rng, take)
            else:
                smokes.rendered_smoke(rng, take)
        if rng.random() < (0.06 if take.pace is FAR else 0.45):
            real_flames = self._corpus.fire_clips if rng.random() < 0.6 else self._corpus.flame_photos
            if real_flames and rng.random() < 0.55:
                flames.lifted_flame(rng, take, self._pick(rng, real_flames))
            else:
                flames.rendered_flame(rng, take)

    def _plume(self, rng: Generator, shelf: list[Reel], pace: Pace) -> Take:
        reel = self._pick(rng, shelf)
        marked = [
            look
            for look, label in enumerate(reel.labels)
            if label is not None and label[::4, ::4].max() >= SOMEWHERE
        ] or [len(reel.frames) - 1]
        # The first minutes decide the delay.
        last = marked[min(int(rng.exponential(9)) + 1, len(marked) - 1)]
        looks = list(range(max(last - int(rng.integers(4, 14)), 0), last + 1))
        take = cut(rng, reel, looks, pace, between(rng, 0.6, 1.7), marked_spot(rng, reel.labels[last]))
        optics.film(rng, take, noiseless=False)
        return take

    def _motionless(self, rng: Generator, shelf: list[Reel], pace: Pace) -> Take:
        """What looks like smoke but never stirs is scenery, or is the far pace's to find."""
        reel = self._pick(rng, shelf)
        looks, focus = _looks(rng, reel, pace)[:8], marked_spot(rng, reel.labels[0])
        take = cut(rng, reel, looks, pace, between(rng, 0.5, 1.6), focus)
        take.labels[:, 0] = CLEAR
        (optics.gusts if rng.random() < 0.4 else weather.light_switch)(rng, take)
        optics.film(rng, take, noiseless=True)
        return take

    def _burning(self, rng: Generator, shelf: list[Reel], pace: Pace) -> Take:
        reel = self._pick(rng, shelf)
        looks = _looks(rng, reel, pace)[:8]
        zoom = between(rng, 0.5, 1.6) if rng.random() < 0.85 else between(rng, 1.6, 4)
        take = cut(rng, reel, looks, pace, zoom, marked_spot(rng, reel.labels[looks[-1]]))
        if len(reel.frames) == 1:
            smoke, flame = (
                cv2.blur(cv2.resize((known >= SOMEWHERE).astype(np.float32), (WIDTH, HEIGHT)), (5, 5))
                for known in take.labels[0]
            )
            flame *= np.minimum(cv2.blur(flame_coloured(take.frames[0]), (9, 9)) * 3, 1)
            if flame.any():
                weather.churn(rng, take, flame, between(rng, 2, 7), slowest=0.7)
                # White or hidden flame would teach that anything stirred is fire.
                if flame_coloured(take.frames[0])[flame > 0.1].sum() < 15:
                    np.minimum(take.labels, UNKNOWN, out=take.labels)
            else:
                weather.churn(rng, take, smoke, between(rng, 1.2, 4), between(rng, 0.05, 0.6))
        if (take.labels[:, 1] >= SOMEWHERE).any() and rng.random() < 0.3:
            np.minimum(take.labels[:, 0], UNKNOWN, out=take.labels[:, 0])
            optics.reflection(rng, take, self._other_picture(rng))
        optics.film(rng, take, noiseless=len(reel.frames) == 1)
        return take


def _fair_shares(shelf: list[Reel]) -> Array:
    """A site with many clips counts for more than a site with one, but not many times more."""
    sizes = Counter(reel.group for reel in shelf)
    return np.array([sizes[reel.group] ** -0.5 for reel in shelf])


def _draw(rng: Generator, weights: Array | list[float]) -> int:
    totals = np.cumsum(weights)
    return int(np.searchsorted(totals, rng.random() * totals[-1]))


def _looks(rng: Generator, reel: Reel, pace: Pace) -> list[int]:
    """Which frames to show. A short reel is played forward and back."""
    count, frames = int(rng.integers(4, 14)), len(reel.frames)
    if pace is not FAR and rng.random() < 0.2:
        # Slow change shows in full only against a background that has had time to fall behind.
        count *= 3
    if frames == 1:
        return [0] * count
    if pace is FAR and not reel.sparse:
        return [int(look) for look in rng.integers(frames, size=count)]
    step = 1 if reel.sparse else max(round(NEAR.period * (frames - 1) / (reel.times[-1] - reel.times[0])), 1)
    step *= int(rng.choice((1, 2, 3, 9), p=(0.72, 0.14, 0.08, 0.06)))
    along = (rng.integers(2 * frames) + step * np.arange(count)) % (2 * frames - 2)
    return [int(look) for look in np.minimum(along, 2 * frames - 2 - along)]


def _watch(rng: Generator, take: Take) -> Iterator[Sample]:
    looks = len(take.frames)
    chosen = (
        np.argsort(rng.random(looks - 1) + np.linspace(0, 1, looks - 1))[
            -max(_SAMPLES_PER_TAKE, looks // 3) :
        ]
        + 1
    )
    scene = Scene(take.pace, to_planes(take.frames[0]), 0)
    # A node's background is nearly always long settled, and takes in a new fire slowly.
    settles_at = rng.integers(2, looks // 2 + 2) if take.pace is NEAR and rng.random() < 0.7 else None
    for look in range(1, chosen.max(initial=0) + 1):
        if look == settles_at:
            scene.looks += _SETTLED_LOOKS
        view = scene.look(to_planes(take.frames[look]), look * take.pace.period)
        if look in chosen:
            excuse_unchanged(take.labels[look, 0], view, take.pace)
            yield _sample(view, take, look, take.pace.name)


def _sample(view: View, take: Take, look: int, sense: str) -> Sample:
    return Sample(
        view.stacked(), np.stack([with_margin(known) for known in take.labels[look]]), sense, take.staged
    )
