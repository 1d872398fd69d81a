// The camera's own footage as the model scores it before and after teaching.

import { h } from "../dom.js";
import { dateTime } from "../format.js";
import { alarmName, box, button, picture, scrubber } from "./controls.js";

const SUSPECT = 0.5;

export class Comparison {
  #chosen = 0;
  #frame = null;

  render(comparisons) {
    const chosen = Math.min(this.#chosen, comparisons.length - 1);
    const row = (each, index) => h("tr",
      h("th", { scope: "row" },
        button(nameOf(each), () => ([this.#chosen, this.#frame] = [index, null]), { "aria-pressed": index === chosen })),
      h("td", each.sightings.length ? change(highest(each, "before"), highest(each, "after")) : h("span.muted", "nothing seen")),
      h("td", each.alarm && !each.before && !each.after ? h("span.muted", "too short") : change(each.before, each.after)));
    return [
      h("table.comparisons",
        h("thead", h("tr", ["Footage", "Highest score", "Alarms in a replay"].map((name) => h("th", { scope: "col" }, name)))),
        h("tbody", comparisons.map(row))),
      this.#pictures(comparisons[chosen]),
    ];
  }

  #pictures({ frames, sightings, alarm }) {
    const on = (frame) => sightings.filter(({ t }) => t === -frame.seconds_before);
    const changes = frames.map((frame) => Math.max(0, ...on(frame).map(({ before, after }) => Math.abs(before - after))));
    const index = Math.min(this.#frame ?? changes.lastIndexOf(Math.max(...changes)), frames.length - 1);
    const side = (title, when) => h("figure",
      h("figcaption", title),
      h("div.stage", picture(frames[index].number, `${title} teaching`), on(frames[index]).map((seen) =>
        box(seen.box, seen[when] > SUSPECT ? seen.kind : "dismissed", `${seen.kind} ${seen[when].toFixed(2)}`))));
    return [
      h("div.pair", side("Before", "before"), side("After", "after")),
      scrubber(frames, index, (frame) => (this.#frame = frame), alarm ? "At the alarm" : "Newest"),
      h("p.muted", "Evidence for an alarm builds only while a score is above 0.50. Grey boxes are below that."),
    ];
  }
}

const highest = ({ sightings }, when) => sightings.reduce((most, seen) => Math.max(most, seen[when]), 0).toFixed(2);
const change = (before, after) => [`${before} → `, h("strong", after)];

function nameOf({ alarm, frames }) {
  if (!alarm) return `Frames up to ${dateTime(frames.at(-1).time)}`;
  return `${alarmName(alarm)}, marked ${alarm.verdict}, ${dateTime(alarm.started)}`;
}
