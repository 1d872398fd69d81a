// Small pieces that several pages use.

import { address } from "../api.js";
import { h } from "../dom.js";
import { capital, duration, percent } from "../format.js";

export const cameraPath = (node, camera) => `cameras/${node}/${camera}`;

/** It is never `disabled`, which would throw the keyboard's focus back to the top of the page. */
export function button(label, action, { kind, off = false, ...props } = {}) {
  const onclick = (event) => off || action(event);
  return h("button", { type: "button", class: kind, "aria-disabled": Boolean(off), onclick, ...props }, label);
}

export function choice(label, options, chosen, choose) {
  return h("div.choice", { role: "group", "aria-label": label },
    options.map(([value, text]) => button(text, () => choose(value), { "aria-pressed": value === chosen })));
}

export const panel = (title, ...content) => h("section.panel", h("h2", title), ...content);

export function facts(rows) {
  return h("dl.facts", rows.filter(Boolean).flatMap(([name, value]) => [h("dt", name), h("dd", value)]));
}

export function picture(number, alt, props = {}) {
  return h("img", { ...props, src: address(`pictures/${number}`), alt, draggable: "false" });
}

export function box([left, top, right, bottom], look, label = null) {
  const style = `left:${percent(left)};top:${percent(top)};width:${percent(right - left)};height:${percent(bottom - top)}`;
  return h("span.box", { class: look, style }, label && h("span", label));
}

/** A drawing that is stretched over the picture beside it. */
export function overlay(width, height, ...shapes) {
  return h("svg.overlay", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": true }, ...shapes);
}

/** Where on an element a pointer is, as fractions. */
export function fractionsOf(event, element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [(event.clientX - left) / width, (event.clientY - top) / height];
}

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** `last` names the newest frame. */
export function scrubber(frames, index, choose, last) {
  const before = frames[index].seconds_before;
  const text = before ? `${duration(before)} earlier` : last;
  return h("label.scrubber",
    h("input", {
      type: "range", min: 0, max: frames.length - 1, value: index, "aria-label": "Frame", "aria-valuetext": text,
      oninput: (event) => choose(Number(event.target.value)),
    }),
    h("span", text));
}

export const alarmName = (alarm) => `${capital(alarm.kind)} ${alarm.drill ? "drill" : "alarm"}`;

export function alarmBadges(alarm) {
  const tag = (tone, text) => h("span.badge", { class: tone }, text);
  if (alarm.drill) return [tag("unknown", "Drill")];
  return [
    alarm.open ? tag("alarm", "Open") : tag("unknown", "Ended"),
    alarm.verdict ? tag("plain", `Marked ${alarm.verdict}`) : alarm.acknowledged ? tag("plain", "Acknowledged") : tag("ended", "New"),
  ];
}
