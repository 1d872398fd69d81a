// A track's score against time.

import { h } from "../dom.js";
import { clamp, duration } from "../format.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [360, 230, 32, 350, 24, 204];

/** `scores` are [seconds after the alarm's start, score]. */
export function scoreChart(scores, kind) {
  const times = scores.map(([time]) => time);
  const [first, last] = [Math.min(-1, ...times), Math.max(0, ...times)];
  // Each side of the alarm has a scale of its own, or an hour of burning would hide the seconds before it.
  const alarmX = last > 0 ? LEFT + 0.65 * (RIGHT - LEFT) : RIGHT;
  const x = (time) => alarmX + (time > 0 ? (time / last) * (RIGHT - alarmX) : (time / first) * (LEFT - alarmX));
  const y = (score) => BOTTOM - clamp(score) * (BOTTOM - TOP);
  const text = (left, top, anchor, words) => h("text", { x: left, y: top, "text-anchor": anchor }, words);
  const label = `The score went from ${scores[0][1].toFixed(2)} to ${scores.at(-1)[1].toFixed(2)}`;
  return h("svg.chart", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
    [0, 0.5, 1].map((score) => [
      h("line.grid", { x1: LEFT, x2: RIGHT, y1: y(score), y2: y(score) }), text(LEFT - 6, y(score) + 4, "end", score),
    ]),
    h("line.moment", { x1: alarmX, x2: alarmX, y1: TOP - 6, y2: BOTTOM }),
    text(alarmX, TOP - 11, last > 0 ? "middle" : "end", "Alarm"),
    text(LEFT, HEIGHT - 8, "start", `${duration(-first)} before`),
    last > 0 && text(RIGHT, HEIGHT - 8, "end", `${duration(last)} after`),
    h("polyline.trace", { class: kind, points: scores.map(([time, score]) => `${x(time)},${y(score)}`).join(" ") }),
    scores.map(([time, score]) => h("circle.dot", { class: kind, cx: x(time), cy: y(score), r: 2.5 })));
}
