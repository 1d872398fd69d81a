"""Things in view or on the lens that are no fire."""

import cv2
import numpy as np
from numpy.random import Generator

from plumewatch.arrays import Frame
from plumewatch.detection.pace import FAR
from plumewatch.synthetic.layer import Colour, Layer, flat, turbulence
from plumewatch_export.training.samples.take import HEIGHT, SHAPE, WIDTH, Take, anywhere, between


def _warm_or_any(rng: Generator) -> Colour:
    if rng.random() < 0.55:
        return rng.uniform(0, 110), rng.uniform(30, 210), rng.uniform(190, 255)
    grey = rng.uniform(10, 255)
    blue, green, red = np.clip(rng.normal(grey, rng.choice((4, 50)), 3), 0, 255).tolist()
    return blue, green, red


def specks(rng: Generator, take: Take) -> None:
    """Glints, far vehicles and birds: a pixel or two, sharp, and soon gone."""
    for _ in range(rng.integers(2, 12)):
        left, top = anywhere(rng).astype(int)
        alpha = rng.random(rng.integers(1, (3, 4)), np.float32) * rng.uniform(0.2, 1)
        grey, first = rng.choice((20, 250, 250)), rng.integers(len(take.frames))
        for frame in take.frames[first : first + rng.choice((1, 1, 2, 4))]:
            Layer(left, top, alpha, flat((grey, grey, grey), alpha.shape)).paint(frame)


def repaint(rng: Generator, take: Take) -> None:
    """Give real people and vehicles other colours, most often a flame's."""
    if rng.random() < 0.4:
        order = rng.permutation(3)
        take.frames = [np.ascontiguousarray(frame[..., order]) for frame in take.frames]
        return
    usual = np.median(take.frames[:: len(take.frames) // 3][:3], axis=0).astype(np.uint8)
    dye = np.array(_warm_or_any(rng))[:, None]
    matrix = dye * np.array([*[between(rng, 0.2, 0.6) / 255] * 3, rng.uniform(0, 0.7)])
    for frame in take.frames:
        moving = cv2.medianBlur(cv2.absdiff(frame, usual)[..., 1], 5)
        Layer(0, 0, np.clip(moving / np.float32(12) - 1.5, 0, 1), cv2.transform(frame, matrix)).paint(frame)


def passers_by(rng: Generator, take: Take, cloth: Frame) -> None:
    """Solid things, often orange, that cross, stop, fidget or are simply there at one look."""
    for _ in range(rng.integers(1, 4)):
        width = round(between(rng, 3, 60))
        height = max(round(width * between(rng, 0.5, 2.8)), 3)
        outline = rng.uniform(0.05, 0.95, (rng.integers(5, 12), 2)) * (width, height)
        plain = rng.uniform(0.3, 1)
        skin = cv2.resize(cloth, (width * 2, height * 2))[:height, :width]
        colour = cv2.addWeighted(flat(_warm_or_any(rng), skin.shape), plain, skin, 1 - plain, 0)
        at, speed = anywhere(rng), rng.normal(0, (1, 0.4)) * between(rng, 0.5, 25)
        stops, comes = rng.integers(len(take.frames) * 2), rng.integers(-len(take.frames), len(take.frames))
        fidget = rng.uniform(0, 0.07) * width
        for look, frame in enumerate(take.frames):
            if look < comes or (take.pace is FAR and width < 12 and look != comes):
                continue
            alpha = np.zeros((height, width), np.uint8)
            corners = cv2.convexHull((outline + rng.normal(0, fidget, outline.shape)).astype(np.int32))
            cv2.fillConvexPoly(alpha, corners, (255,), cv2.LINE_AA)
            left, top = at + speed * (min(look, int(stops)) - len(take.frames) / 2) + rng.normal(0, fidget, 2)
            Layer(round(left), round(top), alpha / np.float32(255), colour).paint(frame)


def lamps(rng: Generator, take: Take) -> None:
    """Headlights, heat lamps and beacons: round, and steady, blinking or moving."""
    for _ in range(rng.integers(1, 4)):
        radius, at = between(rng, 1, 16), anywhere(rng)
        speed = rng.normal(0, (1, 0.3)) * between(rng, 0.5, 14) * (rng.random() < 0.55)
        offsets = np.arange(-round(radius * 5), round(radius * 5) + 1, dtype=np.float32) / radius
        distance = np.hypot(offsets, offsets[:, None] * between(rng, 0.7, 1.6))
        shine = np.exp(-(distance**4)) * between(rng, 1, 6) + np.exp(-distance) * between(rng, 0.1, 2)
        shine *= np.clip(5 - distance, 0, 1)
        tint = np.maximum(_warm_or_any(rng), 25).astype(np.float32)
        blinks, hum = rng.random() < 0.25, rng.choice((0.01, 0.2))
        pair = (0, radius * rng.uniform(2.5, 6)) if speed.any() else (0,)
        for look, frame in enumerate(take.frames):
            power = rng.normal(1, hum) * (rng.random() < 0.5 if blinks else 1)
            light = shine[..., None] * (tint * float(power))
            for aside in pair:
                left, top = at + speed * (look - len(take.frames) / 2) - len(offsets) / 2
                placed = cv2.warpAffine(light, np.array([[1, 0, left + aside], [0, 1, top]]), (WIDTH, HEIGHT))
                cv2.add(frame, placed, frame, dtype=cv2.CV_8U)


def sign(rng: Generator, take: Take) -> None:
    """Lit lettering that scrolls, blinks or counts."""
    height = round(between(rng, 7, 30))
    width, (left, top) = round(height * between(rng, 1.2, 6)), anywhere(rng).astype(int) - height
    text = "".join(rng.choice(list("ABCDEFGHKLMNOPRSTUWXZ0123456789  "), 60))
    strip = np.zeros((40, 1400), np.uint8)
    cv2.putText(strip, text, (0, 32), cv2.FONT_HERSHEY_SIMPLEX, 1.1, (255,), int(rng.integers(2, 6)))
    letters = cv2.resize(strip, (35 * height, height), interpolation=cv2.INTER_AREA) / np.float32(255)
    letters = cv2.GaussianBlur(letters, (0, 0), between(rng, 0.3, 1.2)) * between(rng, 0.9, 2)
    ink, board = flat(_warm_or_any(rng), (height, width)), rng.choice((0, 0.6, 1))
    speed, blinks = round(between(rng, 1, 40)) * rng.choice((0, 1, 1)), rng.random() < 0.3
    for look, frame in enumerate(take.frames):
        Layer(left, top, np.full((height, width), board), flat((15, 15, 15), ink.shape)).paint(frame)
        if not blinks or rng.random() < 0.6:
            Layer(left, top, np.roll(letters, -speed * look, axis=1)[:, :width].clip(0, 1), ink).paint(frame)


def screen(rng: Generator, take: Take, programme: Frame) -> None:
    width = round(between(rng, 10, 60))
    size, (left, top) = (width, round(width * 0.65)), anywhere(rng).astype(int)
    for frame in take.frames:
        turned = np.roll(programme, rng.integers(40), axis=1)
        shown = cv2.addWeighted(cv2.resize(turned, size), 0.7, flat(_warm_or_any(rng), size[::-1]), 0.4, 0)
        Layer(left, top, np.ones(size[::-1], np.float32), shown).paint(frame)


def sheen(rng: Generator, take: Take) -> None:
    """A stain, or a lamp's sheen on a floor: as soft as smoke, but it moves only with the camera."""
    (x, y), (rows, columns), wide = anywhere(rng), np.ogrid[:HEIGHT, :WIDTH], between(rng, 8, 50)
    patch = -(((columns - x) / wide) ** 2) - ((rows - y) / (wide * between(rng, 0.5, 3))) ** 2
    mottling = rng.uniform(0, 0.5) * turbulence(SHAPE, (wide, wide), (x, y), 2.3)
    grey = rng.uniform(170, 255) if rng.random() < 0.7 else rng.uniform(10, 70)
    alpha = 1 - np.exp(-between(rng, 0.3, 1.5) * np.exp(patch + mottling))
    for frame in take.frames:
        Layer(0, 0, alpha, flat((grey, grey, grey), SHAPE)).paint(frame)


def crawler(rng: Generator, take: Take) -> None:
    """An insect or spider that walks on the glass: blurred like smoke, but of one shape and with no root."""
    grey = rng.uniform(170, 255) if rng.random() < 0.5 else rng.uniform(0, 70)
    colour, opacity = flat((grey, grey, grey), SHAPE), rng.uniform(0.55, 1)
    length, slim = between(rng, 4, 24), rng.uniform(0.35, 0.9)
    blur, thickness = rng.uniform(0.7, 6.5), round(between(rng, 1, 3.5))
    bearings = rng.uniform(0, 2 * np.pi, rng.choice((0, 6, 6, 8)))
    legs = length * rng.uniform(1.2, 2.8) * np.stack([np.cos(bearings), np.sin(bearings)], axis=1)
    looks = len(take.frames)
    headings = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, between(rng, 0.02, 0.3), looks))
    strides = between(rng, 0.3, 7) * (1 + rng.random() * np.sin(np.arange(looks) / 4 + rng.uniform(0, 7)))
    path = np.cumsum(strides[:, None] * np.stack([np.cos(headings), np.sin(headings)], axis=1), axis=0)
    path += anywhere(rng) - path[looks * 2 // 3]
    for look in range(max(int(rng.integers(-looks, looks - 1)), 0), looks):
        marks, centre = np.zeros(SHAPE, np.uint8), path[look].round().astype(int)
        axes = (round(length), round(length * slim))
        cv2.ellipse(marks, centre.tolist(), axes, np.degrees(headings[look]), 0, 360, (255,), -1)
        for tip in centre + legs + rng.normal(0, 0.2 * length, legs.shape):
            cv2.line(marks, centre.tolist(), tip.astype(int).tolist(), (230,), thickness)
        alpha = cv2.GaussianBlur(marks, (0, 0), blur) * np.float32(opacity / 255)
        Layer(0, 0, alpha, colour).paint(take.frames[look])


def on_the_lens(rng: Generator, take: Take) -> None:
    """Rain, insects, drops, flare and cobwebs: out of focus, and often lit by the camera's own lamp."""
    kind = rng.choice(("rain", "insect", "disc", "disc", "web"))
    grey = rng.uniform(170, 255) if rng.random() < 0.65 else rng.uniform(0, 60)
    colour = flat((grey, grey, grey), SHAPE)
    opacity, blur = between(rng, 0.1, 1), between(rng, 0.5, 1.5 if kind == "rain" else 5)
    anchors, thickness = [anywhere(rng) for _ in range(rng.integers(1, 5))], round(between(rng, 1, 8))
    ways, comes = rng.normal(0, 120, (4, 2)), rng.integers(-len(take.frames), len(take.frames))
    radius, sway = round(between(rng, 4, 26)), between(rng, 0.3, 5)
    drift, slim = between(rng, 0.002, 0.04), min(rng.uniform(0.35, 1.3), 1)
    for look, frame in enumerate(take.frames):
        marks = np.zeros(SHAPE, np.uint8)
        if kind == "rain":
            starts = rng.uniform((0, 0), (WIDTH, HEIGHT), (radius * 3, 1, 2))
            strokes = np.concatenate([starts, starts + np.array([ways[0, 0] / 40, thickness * 2.5])], axis=1)
            cv2.polylines(marks, list(strokes.astype(np.int32)), False, (255,))
        elif kind == "insect" and rng.random() < 0.6:
            flight = anywhere(rng) + np.cumsum(rng.normal(0, sway * 4, (3, 2)), axis=0)
            cv2.polylines(marks, [flight.astype(np.int32)], False, (255,), thickness)
        for anchor, way in zip(anchors, ways, strict=False):
            if kind == "disc" and look >= comes:
                centre = (anchor + way * (look - len(take.frames) / 2) * drift).astype(int).tolist()
                cv2.ellipse(
                    marks, centre, (radius, round(radius * slim)), way[0] + sway * look, 0, 360, (255,), -1
                )
            elif kind == "web":
                thread = np.array([anchor - way * 2, anchor + rng.normal(0, sway, 2), anchor + way * 2])
                cv2.polylines(marks, [thread.astype(np.int32)], False, (255,), thickness)
        Layer(0, 0, cv2.GaussianBlur(marks, (0, 0), blur) * np.float32(opacity / 255), colour).paint(frame)
