// What to say of a camera. It is "Watching" only while everything vouches for that.

import { h } from "./dom.js";
import { capital, duration, sentence } from "./format.js";
import { isCurrent, now } from "./live.js";

const SILENT_SECONDS = 15 * 60; // Three missed status reports.

/** `rank` sorts the urgent first. */
export function conditionOf(node, camera) {
  const trouble = troubleOf(node, camera);
  const alarms = camera?.alarms ?? [];
  const unseen = alarms.some((alarm) => !alarm.acknowledged);
  const open = alarms.filter((alarm) => alarm.open);
  if (camera?.burning.length || camera?.state?.open_alarms.length || open.length) {
    const kinds = [...new Set([...camera.burning, ...open.map((alarm) => alarm.kind)])].sort();
    const label = capital(kinds.join(" and ") || "alarm");
    return { rank: unseen ? 0 : 1, tone: "alarm", label, detail: trouble?.detail };
  }
  if (trouble?.tone === "fault") return { ...trouble, rank: unseen ? 2 : 3 };
  if (unseen) return { rank: 2, tone: "ended", label: "Alarm ended", detail: trouble?.detail };
  if (trouble) return { ...trouble, rank: 4 };
  if (camera.state.too_dark_for_smoke) {
    return { rank: 5, tone: "well", label: "Watching for flame", detail: "Too dark to see smoke." };
  }
  return { rank: 5, tone: "well", label: "Watching" };
}

export const badge = ({ tone, label }) => h("span.badge", { class: tone }, label);

export function modelOf(node, camera) {
  const version = node.base?.running?.version ?? node.status?.model ?? "unknown";
  const site = camera?.site;
  const taught = site?.running ? ", taught" : site?.retired ? ", teaching retired" : "";
  return version + taught + (node.base?.probation || site?.probation ? " (on probation)" : "");
}

function troubleOf(node, camera) {
  const fault = (label, detail) => ({ tone: "fault", label, detail });
  const silence = node.contact ? now() - node.contact : 0;
  if (node.online === false) return fault("Offline", "The node is offline.");
  if (!isCurrent()) return { tone: "unknown", label: "Unknown", detail: "No live news." };
  if (silence > SILENT_SECONDS) return fault("Silent", `Nothing heard for ${duration(silence)}.`);
  if (camera?.state?.fault) return fault("Fault", sentence(`cannot see: ${camera.state.fault}`));
  if (!node.online || !camera?.state || !camera.seeing) {
    return { tone: "unknown", label: "Unknown", detail: "It has not said that it can see." };
  }
  return null;
}
