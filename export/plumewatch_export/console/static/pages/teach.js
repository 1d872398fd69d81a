// From false alarms and painted frames to an adaptation that the node runs.

import { address, post, Resource, Task } from "../api.js";
import { h } from "../dom.js";
import { capital, count, dateTime, sentence } from "../format.js";
import { isCurrent } from "../live.js";
import { cameraHead, lookUp } from "../parts/camera-head.js";
import { Comparison } from "../parts/comparison.js";
import { alarmName, button, cameraPath, choice, panel, picture, scrubber } from "../parts/controls.js";
import { Painter } from "../parts/painter.js";

const STAGES = [["waiting", "Signed and sent"], ["downloading", "Downloading"], ["vetting", "Examined by the node"], ["probation", "Running, on probation"], ["running", "Probation passed"]];

export function teachPage(nodeName, cameraName) {
  const path = cameraPath(nodeName, cameraName);
  const resource = new Resource(() => address(`${path}/teaching`));
  const [fetching, saving, learning, sending] = Array.from({ length: 4 }, () => new Task());
  const comparison = new Comparison();
  let strokes = Promise.resolve(); // Saved in order, and before anything is learned.
  const painter = new Painter((number, rows) => {
    strokes = strokes.then(() => saving.run(() => post(`${path}/paint/${number}`, { rows })));
  });
  let chosenFrame = null;

  function markedAlarms({ lessons, unmarked }) {
    const example = ({ alarm, usable }) => h("li", { key: alarm.number },
      h("a", { href: `#/alarms/${alarm.number}` },
        h("span.thumb", alarm.snapshot && picture(alarm.snapshot, "", { loading: "lazy" })),
        h("span.what",
          h("strong", `${alarmName(alarm)}, marked ${alarm.verdict}`),
          h("span.muted", dateTime(alarm.started)),
          !usable && h("span.bad", "Not used: its lead-up frames are missing"))));
    const marked = lessons.filter(({ alarm }) => alarm);
    return h("div.stack",
      h("h3", "Marked alarms"),
      h("p.muted", marked.length ? "The camera learns to doubt what looks like the false ones, at their place."
        : "None yet. Open an alarm of this camera, and mark it as a false alarm."),
      h("ul.rows.examples", marked.map(example)),
      unmarked > 0 && h("a", { href: `#/${path}/alarms` }, `${count(unmarked, "alarm")} not yet marked`));
  }

  function paintedFrames({ lessons }, off) {
    const rings = lessons.filter(({ alarm }) => !alarm).map(({ frames }) => frames);
    const ring = rings.find((frames) => frames.some(({ number }) => number === chosenFrame)) ?? rings[0];
    const fetchRing = () => fetching.run(() => ((chosenFrame = null), post(`${path}/command`, { command: "frames" })));
    const painted = rings.flat().filter((frame) => frame.paint).map((frame) => [frame.number, dateTime(frame.time)]);
    return h("div.stack",
      h("h3", "Recent frames"),
      h("p.muted", "The node keeps a frame a minute for the last hour. Fetch them (up to 6 MB of its data) to show the camera its ordinary view, and to paint what it got wrong."),
      h("div.actions",
        button("Fetch recent frames", fetchRing, { off: off || fetching.busy }),
        rings.length > 0 && h("span.muted", { role: "status" }, `${rings[0].length} of ${count(rings[0][0].count, "frame")} here`)),
      fetching.status("Waiting for the node…"),
      h("div.stack", ring && canvas(ring)),
      painted.length > 0 && h("div.actions", h("span.muted", "Painted"), choice("Painted frames", painted, chosenFrame, (number) => (chosenFrame = number))),
      saving.status());
  }

  function canvas(ring) {
    const found = ring.findIndex(({ number }) => number === chosenFrame);
    const index = found < 0 ? ring.length - 1 : found;
    return [
      index === 0 ? h("p.pending", "The oldest frame is only the background. Paint on a later one.") : painter.tools(),
      index === 0 ? h("div.stage", picture(ring[0].number, "The oldest frame")) : painter.stage(ring[index]),
      scrubber(ring, index, (chosen) => (chosenFrame = ring[chosen].number), "Newest"),
    ];
  }

  function learn({ lessons, attempt }) {
    const ready = lessons.some(({ alarm, frames, usable }) => usable && (alarm || frames.some((frame) => frame.paint)));
    const [result, busy] = [attempt?.result, Boolean(attempt?.activity)];
    const start = () => learning.run(() => strokes.then(() => post(`${path}/learn`)));
    return panel("2. Learn, and compare",
      h("div.actions",
        button(result ? "Learn again" : "Learn from these", start, { kind: ready && (!result || attempt.stale) && "primary", off: !ready || busy }),
        h("span.muted", { role: "status" }, busy && !result ? `${capital(attempt.activity)}…`
          : ready ? "This runs on your computer, and changes nothing on the node." : "Mark an alarm or paint a frame first.")),
      learning.status(),
      attempt?.error && !result && h("p.callout.bad", { role: "alert" }, `Nothing was learned. ${sentence(attempt.error)}`),
      result && attempt.stale && h("p.callout", "The marks have changed since. Learn again before you send."),
      result && h("div.stack",
        result.notes.map((note) => h("p.callout", sentence(note))),
        comparison.render(result.comparisons),
        h("h3", "Fires that it still finds"),
        h("ul.checks", result.checks.map(({ what, found, kept }) => h("li", `${capital(what)}: ${kept} of ${found}`)))));
  }

  function send({ attempt, obstacle }, site) {
    const ready = attempt?.result && !attempt.stale;
    const ask = (action) => () => sending.run(() => post(`${path}/${action}`));
    const underWay = STAGES.some(([state]) => state === attempt?.progress?.state) || Boolean(attempt?.activity);
    return panel("3. Send it to the node",
      h("p.in-force", { role: "status" }, "The node confirms: ", h("strong", inForce(site))),
      obstacle && h("p.callout", `Nothing can be sent from here: ${obstacle}.`),
      h("div.actions",
        button("Sign and send", ask("send"), { kind: ready && !obstacle && !underWay && "primary", off: !ready || obstacle || underWay || !isCurrent() }),
        ready && h("a.button", { href: address(`${path}/adaptation`), download: "" }, `Download (${Math.ceil(attempt.result.size / 1000)} KB)`),
        site?.running && button("Undo the last teaching", ask("withdraw"), { off: !isCurrent() })),
      sending.status("Sending…"),
      attempt?.result && attempt.error && h("p.callout.bad", { role: "alert" }, sentence(attempt.error)),
      attempt?.progress && progress(attempt.progress),
      site?.running && h("p.muted", "An alarm that is open stays open. If the false alarm comes back, mark that one too and learn again."));
  }

  function render() {
    const [teaching, { node, camera }] = [resource.value, lookUp(nodeName, cameraName)];
    if (!teaching) return [cameraHead(nodeName, cameraName), resource.placeholder()];
    return [
      cameraHead(nodeName, cameraName),
      panel("1. Show it what it got wrong",
        h("div.split.reversed", markedAlarms(teaching), paintedFrames(teaching, !node?.online || !isCurrent()))),
      learn(teaching),
      send(teaching, camera?.site),
    ];
  }

  return { title: `Teach ${nodeName} / ${cameraName}`, render, refresh: () => resource.refresh() };
}

function inForce(site) {
  if (site?.running) return `it runs adaptation ${site.running.sequence} (${site.running.version})`;
  return site?.retired ? "a new base model has retired its adaptation; teach it again" : "this camera runs the base model, untaught";
}

function progress({ state, percent, reason }) {
  const reached = STAGES.findIndex(([name]) => name === state);
  if (reached < 0) return h("p.callout", { role: "alert" }, sentence(`on the node it was ${state}${reason ? `: ${reason}` : ""}`));
  return h("div", { role: "status" },
    h("ol.steps", STAGES.map(([, name], index) =>
      h("li", { class: index <= reached && "done", "aria-current": index === reached ? "step" : null },
        name, index === reached && percent !== null && ` ${percent}%`))),
    h("p.muted", reason ? `${sentence(reason)} The adaptation waits on the broker.`
      : state === "probation" && "For 15 minutes the node runs the old model beside it, and goes back if it misbehaves."));
}
