// One alarm: what the camera saw, why it fired, and where it is.

import { address, post, Resource, Task } from "../api.js";
import { h } from "../dom.js";
import { ago, clamp, compass, dateTime, distance, position } from "../format.js";
import { now } from "../live.js";
import { scoreChart } from "../parts/chart.js";
import { alarmBadges, alarmName, box, button, cameraPath, facts, overlay, panel, picture, scrubber } from "../parts/controls.js";
import { crossingPlan } from "../parts/plan.js";

const FAINTEST_BLOCK = 10;

export function alarmPage(number) {
  const resource = new Resource(() => address(`alarms/${number}`));
  const [judging, fetching] = [new Task(), new Task()];
  let shownFrame = 0;

  function judgement(alarm, path) {
    const mark = (verdict, label) => button(
      label,
      () => judging.run(() => post(`alarms/${number}/verdict`, { verdict: alarm.verdict === verdict ? null : verdict })),
      { "aria-pressed": alarm.verdict === verdict });
    const acknowledge = () => judging.run(() => post("acknowledge", { numbers: [alarm.number] }));
    return h("section.panel.judgement",
      h("div.actions",
        button(alarm.acknowledged ? "Acknowledged" : "Acknowledge", acknowledge, { kind: !alarm.acknowledged && "primary", off: alarm.acknowledged }),
        h("span.muted", "It was"),
        h("div.choice", { role: "group", "aria-label": "It was" }, mark("real", "Real smoke or fire"), mark("false", "A false alarm")),
        alarm.verdict === "false" && h("a.button.primary", { href: `#/${path}/teach` }, "Teach this camera")),
      h("p.muted", "None of these ends the alarm: the node does that once it has seen the place clear."),
      judging.status());
  }

  function leadUp({ frames, box: place, kind }) {
    if (!frames.length) return h("p.empty", "No frames have arrived.");
    const index = Math.min(shownFrame, frames.length - 1);
    return [
      h("div.stage", picture(frames[index].number, "A frame from before the alarm"), box(place, `${kind} faint`)),
      scrubber(frames, index, (chosen) => (shownFrame = chosen), "At the alarm"),
    ];
  }

  function missing(alarm, path) {
    const whole = alarm.snapshot && (alarm.drill || (alarm.block_scores && alarm.frames.length === alarm.frames[0]?.count));
    const ask = () => fetching.run(() => post(`${path}/command`, { command: "frames", alarm: alarm.id }));
    return !whole && h("section.panel",
      h("div.actions", h("span", "Some of this alarm's pictures have not arrived."), button("Ask the node for them", ask)),
      fetching.status("Waiting for the node…"));
  }

  function render() {
    const alarm = resource.value;
    if (!alarm) return resource.placeholder();
    const path = cameraPath(alarm.node, alarm.camera);
    return [
      h("div.heading",
        h("h1", `${alarmName(alarm)} at `, h("a", { href: `#/${path}` }, `${alarm.node} / ${alarm.camera}`)),
        alarmBadges(alarm), h("span.muted", ago(now() - alarm.started))),
      !alarm.drill && judgement(alarm, path),
      missing(alarm, path),
      h("div.panels",
        panel("Snapshot", snapshotOf(alarm)),
        !alarm.drill && panel("Lead-up", leadUp(alarm)),
        panel("Where", whereabouts(alarm)),
        !alarm.drill && panel("Block scores", blockScores(alarm)),
        !alarm.drill && panel("Score over time", scoreChart(alarm.scores, alarm.kind),
          h("p.muted", "Evidence builds while the score stays high. The alarm starts when there is enough.")),
        panel("Record", record(alarm))),
    ];
  }

  return { title: "Alarm", render, refresh: () => resource.refresh() };
}

function snapshotOf({ snapshot, kind }) {
  if (!snapshot) return h("p.empty", "It has not arrived.");
  return [
    h("div.stage", picture(snapshot, `The ${kind}, boxed`)),
    h("a", { href: address(`pictures/${snapshot}`), target: "_blank" }, "Open at full size"),
  ];
}

function blockScores({ block_scores: rows, frames, snapshot, kind }) {
  const number = frames.at(-1)?.seconds_before === 0 ? frames.at(-1).number : snapshot;
  if (!rows?.[0]?.length || !number) return h("p.empty", "They have not arrived.");
  const blocks = rows.flatMap((row, y) => row.flatMap((score, x) => score < FAINTEST_BLOCK ? []
    : h("rect.block", { class: kind, x, y, width: 1, height: 1, "fill-opacity": 0.75 * clamp(score / 100) })));
  return [
    h("div.stage.dimmed", picture(number, `How much each block looks like ${kind}`), overlay(rows[0].length, rows.length, blocks)),
    h("p.legend", `Looks like ${kind}: 0`, h("span.ramp", { class: kind }), "1"),
  ];
}

function whereabouts(alarm) {
  const [fix, ...others] = alarm.fixes;
  const witness = ({ other }) => h("a", { href: `#/alarms/${other.number}` }, `${other.node} / ${other.camera}`);
  if (alarm.bearing === null) {
    return h("p.empty", "No bearing. Give this camera a heading, a field_of_view and a position in its node's settings.");
  }
  return [
    crossingPlan(alarm, fix),
    facts([
      ["Bearing", `${compass(alarm.bearing)}${fix ? `, ${distance(fix.distances_km[0])} away` : ""}`],
      fix && ["Position", [h("strong", position(fix)), ` ± ${distance(fix.radius_km)}`]],
      fix && ["Crossed by", [witness(fix), ", if it sees the same fire"]],
      ...others.map((more) => ["Also", [witness(more), ` at ${position(more)}`]]),
      !fix && ["Position", "Unknown: no other camera's bearing crosses this one"],
    ]),
  ];
}

function record(alarm) {
  return [
    facts([
      [alarm.event === "started" ? "Started" : "First heard", dateTime(alarm.started)],
      !alarm.time_trusted && ["Clock", "Not set on the node, so times are approximate"],
      ["Ended", alarm.ended ? dateTime(alarm.ended) : alarm.open ? "Not yet" : "At an unknown time"],
      alarm.acknowledged && !alarm.drill && ["Acknowledged", dateTime(alarm.acknowledged)],
      ["Score", alarm.score.toFixed(2)],
      alarm.snoozed && ["Snoozed", "Nobody was notified"],
      alarm.latitude !== null && alarm.longitude !== null && ["Camera at", position(alarm)],
      ["Model", alarm.model],
      ["Id", h("small", alarm.id)],
    ]),
    h("div.actions", h("a.button", { href: address(`alarms/${alarm.number}/cap`), download: "" }, "Export as CAP 1.2")),
  ];
}
