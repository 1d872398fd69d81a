"""A plume or flame to lay over a live picture."""

from dataclasses import dataclass

from plumewatch.arrays import Frame
from plumewatch.boxes import Box
from plumewatch.events import Kind
from plumewatch.synthetic.flame import Flame
from plumewatch.synthetic.plume import Plume


@dataclass(frozen=True)
class Drill:
    kind: Kind
    root: tuple[float, float] = (0.5, 0.75)
    """As fractions of the frame."""

    def draw(self, frame: Frame, age: float) -> Frame:
        """A copy of the colour frame, `age` seconds into the fire."""
        height, width = frame.shape[:2]
        x, y = self.root
        root, scale = (x * width, y * height), (width * height) ** 0.5
        drawn = frame.copy()
        if self.kind == "fire":
            flame = Flame(root, 0.1 * scale, 0.17 * scale)
            flame.light(drawn, age)
            flame.layer(age).paint(drawn)
            return drawn
        # Pale smoke would not show against a pale wall.
        behind = frame[Box(x - 0.1, y - 0.3, x + 0.1, y).slices(height, width)][::4, ::4]
        grey = 45 if behind.mean() > 165 else 215
        plume = Plume(root, 0.45 * scale, life=6, growth=2, density=2, colour=(grey, grey, grey))
        if layer := plume.layer(age):
            layer.paint(drawn)
        return drawn
