// Every camera, the urgent ones first.

import { post, Task } from "../api.js";
import { badge, conditionOf, modelOf } from "../condition.js";
import { h } from "../dom.js";
import { ago, count } from "../format.js";
import { isCurrent, live, now } from "../live.js";
import { alarmName, button, cameraPath, picture } from "../parts/controls.js";

const byName = new Intl.Collator(undefined, { numeric: true }).compare;
const TALLIES = [["alarm", "in alarm"], ["ended", "to acknowledge"], ["fault", "blind or offline"], ["unknown", "unknown"], ["well", "watching"]];

export function fleetPage() {
  const fetching = new Map();
  let search = "";

  function card({ name, nodeName, cameraName, node, camera, condition }) {
    const path = cameraPath(nodeName, cameraName);
    if (!fetching.has(path)) fetching.set(path, new Task());
    const task = fetching.get(path);
    const alarms = camera?.alarms ?? [];
    const lead = alarms.length ? `#/alarms/${alarms[0].number}` : `#/${path}`;
    const snapshot = () => task.run(() => post(`${path}/command`, { command: "snapshot" }));
    return h("li.card", { key: name, class: condition.tone },
      h("a.thumb", { href: camera && lead, tabindex: -1, "aria-hidden": true },
        camera?.picture ? picture(camera.picture.number, "", { loading: "lazy" }) : h("span.muted", "No picture yet"),
        camera?.picture?.time ? h("span.age", ago(now() - camera.picture.time)) : null),
      h("div.card-body",
        h("div.heading", h("h2", name), badge(condition)),
        notes(node, camera, condition).map((note) => h("p.note", note)),
        h("div.card-alarms", alarms.map((alarm) =>
          h("a", { key: alarm.number, href: `#/alarms/${alarm.number}` },
            h("strong", alarmName(alarm)), ` ${ago(now() - alarm.started)}`,
            h("span", alarm.verdict ?? (alarm.acknowledged ? "seen" : "new"))))),
        h("p.muted", `Last contact ${node.contact ? ago(now() - node.contact) : "unknown"}`),
        h("p.muted", `Model ${modelOf(node, camera)}`),
        task.status(),
        camera && h("div.actions",
          button(task.busy ? "Asking…" : "Get picture", snapshot, { off: task.busy || !node.online || !isCurrent() }),
          h("a.button", { href: `#/${path}` }, "Set up"),
          h("a.button", { href: `#/${path}/teach` }, "Teach"))));
  }

  function render() {
    const all = entries();
    const shown = all.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()));
    const tally = ([tone, words]) => {
      const number = all.filter(({ condition }) => condition.tone === tone).length;
      return number > 0 && badge({ tone, label: `${number} ${words}` });
    };
    return [
      h("div.heading",
        h("h1", "Fleet"),
        h("span.muted", `${count(all.filter(({ camera }) => camera).length, "camera")} on ${count(live.nodes.size, "node")}`),
        TALLIES.map(tally),
        h("input.search", {
          type: "search", placeholder: "Find a node or camera", "aria-label": "Find a node or camera",
          oninput: (event) => (search = event.target.value),
        })),
      h("ul.cards", shown.map(card)),
      !shown.length && h("p.empty", all.length ? "No name matches."
        : `No node has reported to ${live.broker.address} yet. Start one with plumewatch run, and check that the console's login may read its topics.`),
    ];
  }

  return { title: "Fleet", render };
}

function entries() {
  const all = [...live.nodes].flatMap(([nodeName, node]) =>
    (node.cameras.size ? [...node.cameras] : [[null, null]]).map(([cameraName, camera]) => ({
      nodeName, cameraName, node, camera,
      name: camera ? `${nodeName} / ${cameraName}` : nodeName,
      condition: conditionOf(node, camera),
    })));
  return all.sort((a, b) => a.condition.rank - b.condition.rank || byName(a.name, b.name));
}

function notes(node, camera, condition) {
  return [
    condition.detail,
    condition.tone === "alarm" && !camera.alarms.length && "The console was not listening when this began.",
    camera?.state?.snoozed && "Snoozed: it notifies nobody.",
    node.status?.storage_problem && "The node cannot write to its card.",
  ].filter(Boolean);
}
