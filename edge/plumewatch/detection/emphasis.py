"""What the far pace stresses before the network sees it.

A young plume is a few grey levels brighter than the land behind it, which is fainter than training can
demand. Doubled, it looks like the plumes of training, while bright cloud becomes too harsh to pass for one.
Darkening is left alone: doubled, shadows pass for smoke and dark smoke does not. The network is taught on
plain views, because teaching it on doubled changes undid the gain.
"""

import cv2
import numpy as np

from plumewatch.detection.scene import NO_CHANGE, View

_LEVELS = np.arange(256)
_BRIGHTENED = np.clip(2 * _LEVELS - NO_CHANGE, _LEVELS, 255).astype(np.uint8)
_CONTRAST = 1.25
"""Of the picture itself, which haze has flattened."""


def emphasised(view: View) -> View:
    luma, red, blue = (
        cv2.addWeighted(plane, _CONTRAST, plane, 0, 128 * (1 - _CONTRAST)) for plane in view[:3]
    )
    luma_change, motion = (cv2.LUT(plane, _BRIGHTENED) for plane in (view.luma_change, view.motion))
    unrest = cv2.add(view.unrest, view.unrest)
    return View(luma, red, blue, luma_change, view.red_change, view.blue_change, motion, unrest)
