// The heading and tabs that a camera's pages share.

import { badge, conditionOf } from "../condition.js";
import { h } from "../dom.js";
import { live } from "../live.js";
import { cameraPath } from "./controls.js";

const TABS = [["", "Set-up"], ["/teach", "Teach"], ["/alarms", "History"]];

export function lookUp(nodeName, cameraName) {
  const node = live.nodes.get(nodeName);
  return { node, camera: node?.cameras.get(cameraName) };
}

export function cameraHead(nodeName, cameraName) {
  const { node, camera } = lookUp(nodeName, cameraName);
  const condition = camera ? conditionOf(node, camera) : { tone: "unknown", label: "Not on the broker" };
  return h("div.camera-head",
    h("div.heading", h("h1", `${nodeName} / ${cameraName}`), badge(condition), h("span.muted", condition.detail)),
    h("nav.tabs", { "aria-label": "Camera" }, TABS.map(([path, name]) => {
      const href = `#/${cameraPath(nodeName, cameraName)}${path}`;
      return h("a", { href, "aria-current": href === location.hash ? "page" : null }, name);
    })));
}
