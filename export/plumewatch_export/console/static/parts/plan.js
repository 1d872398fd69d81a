// Bearings drawn from above, north up. There is no map behind them, since that would need the internet.

import { h } from "../dom.js";
import { clamp } from "../format.js";

const [WIDTH, HEIGHT, MARGIN] = [360, 170, 30];

export function crossingPlan(alarm, fix) {
  // Kilometres, with the fire at the origin and y running south.
  const cameras = (fix ? [alarm, fix.other] : [alarm]).map((seen, index) => {
    const [angle, km] = [(seen.bearing * Math.PI) / 180, fix?.distances_km[index] ?? 1];
    return { name: `${seen.node} / ${seen.camera}`, x: -km * Math.sin(angle), y: km * Math.cos(angle) };
  });
  const [xs, ys] = ["x", "y"].map((axis) => [0, ...cameras.map((camera) => camera[axis])]);
  const span = (values) => Math.max(...values) - Math.min(...values);
  const middle = (values) => (Math.max(...values) + Math.min(...values)) / 2;
  const scale = Math.min((WIDTH - 4 * MARGIN) / span(xs), (HEIGHT - 2 * MARGIN) / span(ys));
  const at = (x, y) => [WIDTH / 2 + (x - middle(xs)) * scale, HEIGHT / 2 + (y - middle(ys)) * scale];
  const [cx, cy] = at(0, 0);
  return h("svg.chart.plan", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "The bearings, north up" },
    h("text", { x: 8, y: 18 }, "↑ N"),
    cameras.map((camera) => {
      const [[x, y], [x2, y2]] = [at(camera.x, camera.y), at(-camera.x * (fix ? 0.15 : 3), -camera.y * (fix ? 0.15 : 3))];
      return [
        h("line.sight", { x1: x, y1: y, x2, y2 }),
        h("circle.mast", { cx: x, cy: y, r: 4 }),
        h("text", { x: clamp(x, 60, WIDTH - 60), y: y + (y >= cy ? 19 : -10), "text-anchor": "middle" }, camera.name),
      ];
    }),
    fix && h("circle.spot", { cx, cy, r: Math.max(5, fix.radius_km * scale) }));
}
