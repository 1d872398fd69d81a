// Past and present alarms, of the fleet or of one camera, and their exports.

import { address, post, Resource, Task } from "../api.js";
import { h } from "../dom.js";
import { compass, count, dateTime, duration } from "../format.js";
import { cameraHead } from "../parts/camera-head.js";
import { alarmBadges, alarmName, button, choice, picture } from "../parts/controls.js";

const SELECTIONS = [["all", "All"], ["new", "New"], ["unmarked", "Unmarked"], ["real", "Real"], ["false", "False"], ["drills", "Drills"]];
const STEP = 50;
const MOST_ROWS = 2000;

export function historyPage(node, camera) {
  const query = { show: "all", limit: STEP, ...(node && { node, camera }) };
  const list = new Resource(() => address("alarms", query));
  const task = new Task();

  function change(values) {
    Object.assign(query, values);
    list.refresh();
  }

  function exports({ total, marked }) {
    const link = (kind, text, possible) =>
      h("a.button", { href: possible ? address(`export/${kind}`, query) : null, download: "", "aria-disabled": !possible }, text);
    return h("div.actions", { role: "group", "aria-label": "Export" },
      h("span.muted", "Export"), link("csv", "CSV", total), link("cap", "CAP 1.2", total),
      link("dataset", `Dataset (${marked} marked)`, marked));
  }

  function body({ alarms, total }) {
    const numbers = alarms.filter((alarm) => !alarm.acknowledged).map((alarm) => alarm.number);
    const acknowledge = () => task.run(() => post("acknowledge", { numbers }));
    return [
      h("ul.rows", alarms.map(row)),
      !total && h("p.empty", query.show === "all" ? "No alarms so far." : "No such alarms."),
      h("div.actions",
        total > 0 && h("span.muted", `${alarms.length} of ${count(total, "alarm")}`),
        total > alarms.length && query.limit < MOST_ROWS && button("Show more", () => change({ limit: query.limit + STEP })),
        numbers.length > 1 && button(`Acknowledge these ${numbers.length}`, acknowledge)),
      task.status(),
    ];
  }

  const render = () => [
    node ? cameraHead(node, camera) : h("div.heading", h("h1", "Alarms")),
    h("div.toolbar",
      choice("Show", SELECTIONS, query.show, (show) => change({ show, limit: STEP })),
      list.value && exports(list.value)),
    list.value ? body(list.value) : list.placeholder(),
  ];

  return { title: "Alarms", render, refresh: () => list.refresh() };
}

function row(alarm) {
  const details = [
    dateTime(alarm.started),
    !alarm.drill && alarm.ended > alarm.started && `lasted ${duration(alarm.ended - alarm.started)}`,
    `score ${alarm.score.toFixed(2)}`,
    alarm.bearing !== null && compass(alarm.bearing),
  ];
  return h("li", { key: alarm.number },
    h("a", { href: `#/alarms/${alarm.number}` },
      h("span.thumb", alarm.snapshot && picture(alarm.snapshot, "", { loading: "lazy" })),
      h("span.what",
        h("strong", `${alarmName(alarm)} at ${alarm.node} / ${alarm.camera}`),
        h("span.muted.details", details.filter(Boolean).map((detail) => h("span", detail)))),
      h("span.badges", alarmBadges(alarm))));
}
