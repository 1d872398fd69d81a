// Aiming and tuning one camera. Every setting shown as in force comes from the node's own state.

import { post, Task } from "../api.js";
import { modelOf } from "../condition.js";
import { h } from "../dom.js";
import { ago, compass, dateTime, duration, KINDS, position } from "../format.js";
import { isCurrent, now } from "../live.js";
import { cameraHead, lookUp } from "../parts/camera-head.js";
import { button, cameraPath, facts, panel, picture } from "../parts/controls.js";
import { PolygonEditor } from "../parts/polygons.js";

const WAITING = "Waiting for the node…";
const DRILLS = { idle: "None since the node started.", running: "Running, for up to a minute…", passed: "The last drill passed.", failed: "The last drill failed: the drawn fire was not found." };

export function setupPage(nodeName, cameraName) {
  const path = cameraPath(nodeName, cameraName);
  const send = (command, fields = {}) => post(`${path}/command`, { command, ...fields });
  const [looking, masking, tuning, drilling, snoozing] = Array.from({ length: 5 }, () => new Task());
  const editor = new PolygonEditor();
  const readings = [];
  let wanted = null;

  function view(camera, off) {
    const look = () => looking.run(async () => readings.push((await send("snapshot")).focus ?? 0));
    const best = Math.max(...readings);
    const background = camera.picture ? picture(camera.picture.number, "The camera's latest picture")
      : h("p.blank", "No picture yet. Each one costs the node data, so it is sent only when you ask.");
    return h("section.panel.view",
      h("div.actions",
        button("Take a fresh picture", look, { kind: "primary", off: off || looking.busy }),
        readings.length > 0 && h("span.focus", "Focus ", h("strong", readings.at(-1).toFixed(1)),
          h("meter", { max: Math.max(50, best), value: readings.at(-1), "aria-label": "Focus" }),
          h("span.muted", readings.length > 1 ? `best so far ${best.toFixed(1)}` : "higher is sharper")),
        camera.picture?.time ? h("span.muted.end", `Taken ${ago(now() - camera.picture.time)}`) : null),
      editor.stage(background),
      looking.status(WAITING));
  }

  function areas({ ignore }, off) {
    const apply = () => masking.run(async () => {
      let reply = null;
      for (const [kind, polygons] of [...editor.drafts]) reply = await send("ignore", { kind, polygons });
      return reply;
    });
    const changed = editor.drafts.size > 0;
    return panel("Ignored areas",
      confirmed(`${ignore.smoke?.length ?? 0} for smoke, ${ignore.fire?.length ?? 0} for fire`),
      h("div.stack", editor.tools()),
      h("div.actions",
        button("Send areas", apply, { kind: changed && "primary", off: off || !changed }),
        changed && button("Discard", () => editor.drafts.clear()),
        changed && h("span.pending", "These changes are not in force yet")),
      masking.status(WAITING));
  }

  function sensitivity({ sensitivity: value }, off) {
    if (wanted === value) wanted = null;
    const apply = () => tuning.run(() => send("sensitivity", { value: wanted }));
    return panel("Sensitivity",
      confirmed(value.toFixed(2)),
      h("div",
        h("input", {
          type: "range", min: 0, max: 1, step: 0.05, value: wanted ?? value, "aria-label": "Sensitivity",
          oninput: (event) => (wanted = Number(event.target.value)),
        }),
        h("p.ends.muted", h("span", "Fewer false alarms"), h("span", "Earlier alarms"))),
      h("div.actions", button(wanted === null ? "Send sensitivity" : `Send sensitivity ${wanted.toFixed(2)}`, apply, {
        kind: wanted !== null && "primary", off: off || wanted === null,
      })),
      tuning.status(WAITING));
  }

  function drill({ drill: state }, off) {
    const run = (kind) => button(`Run a ${kind} drill`, () => drilling.run(() => send("drill", { kind })), { off: off || state === "running" });
    return panel("Drill",
      h("p", { role: "status", class: { passed: "good", failed: "bad" }[state] }, DRILLS[state]),
      h("p.muted", "The node draws a fire on its live picture and must find it. Phones are notified, and the real alarm stays off."),
      h("div.actions", KINDS.map(run)),
      drilling.status(WAITING));
  }

  function snooze({ snoozed, snoozed_until: until }, off) {
    const set = (label, minutes) => button(label, () => snoozing.run(() => send("snooze", { minutes })), { off });
    return panel("Snooze",
      confirmed(snoozed ? `snoozed until ${dateTime(Date.parse(until) / 1000)}` : "not snoozed"),
      h("p.muted", "For a planned burn: alarms are still recorded, but notify nobody."),
      h("div.actions", set("1 hour", 60), set("4 hours", 240), snoozed && set("End snooze", 0)),
      snoozing.status(WAITING));
  }

  function render() {
    const { node, camera } = lookUp(nodeName, cameraName);
    const head = cameraHead(nodeName, cameraName);
    if (!camera?.state) return [head, h("p.empty", "This camera has not reported its settings.")];
    const [state, off] = [camera.state, !node.online || !isCurrent()];
    editor.follow(state.ignore);
    return [
      head,
      h("div.split", view(camera, off), h("div.stack", areas(state, off), sensitivity(state, off))),
      h("div.panels", drill(state, off), snooze(state, off), panel("Node", health(node, camera))),
    ];
  }

  return { title: `Set up ${nodeName} / ${cameraName}`, render };
}

const confirmed = (text) => h("p.in-force", { role: "status" }, "The node confirms: ", h("strong", text));

function health(node, camera) {
  const [status, state] = [node.status, camera.state];
  return facts([
    ["Last contact", node.contact ? ago(now() - node.contact) : "unknown"],
    ["Model", modelOf(node, camera)],
    state.latitude !== null && state.longitude !== null && ["Position", position(state)],
    state.heading !== null && ["Heading", compass(state.heading)],
    status && ["Software", `${status.version}, up ${duration(status.uptime_s)}`],
    status && ["Data today", `${status.data_today_mb.toFixed(1)} MB`],
    status?.cpu_temperature ? ["CPU", [`${status.cpu_temperature.toFixed(0)} °C`, ...(status.throttled ?? [])].join(", ")] : null,
    status?.storage_problem ? ["Storage", status.storage_problem] : null,
  ]);
}
