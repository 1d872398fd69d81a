// Drawing and editing ignore polygons over a picture, by pointer or by keyboard.

import { h } from "../dom.js";
import { clamp, KINDS, percent } from "../format.js";
import { ARROWS, button, choice, fractionsOf, overlay } from "./controls.js";

const [MOST_POLYGONS, MOST_CORNERS] = [32, 64];
const SQUARE = [[0.4, 0.4], [0.6, 0.4], [0.6, 0.6], [0.4, 0.6]];
const corner = (point) => point.map((value) => Math.round(clamp(value) * 1000) / 1000);
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export class PolygonEditor {
  kind = "smoke";
  /** By kind: polygons that the node has not confirmed. */
  drafts = new Map();
  #confirmed = {};
  #selected = null;
  #drawing = null;

  /** Call before each drawing. A draft lasts until the node reports the same polygons. */
  follow(confirmed) {
    this.#confirmed = confirmed;
    for (const [kind, draft] of this.drafts) if (same(draft, confirmed[kind] ?? [])) this.drafts.delete(kind);
    if (!this.#polygons[this.#selected]) this.#selected = null;
  }

  get #polygons() {
    return this.drafts.get(this.kind) ?? this.#confirmed[this.kind] ?? [];
  }

  stage(background) {
    const shape = (points, look, props = {}) => h("polygon.area", { class: look, points: points.join(" "), ...props });
    const other = KINDS.find((kind) => kind !== this.kind);
    const draft = this.drafts.has(this.kind);
    return h("div.stage", { class: this.#drawing && "drawing", onclick: (event) => this.#addCorner(event) },
      background,
      overlay(1, 1,
        h("g", (this.#confirmed[other] ?? []).map((points) => shape(points, `${other} other`))),
        h("g", draft && (this.#confirmed[this.kind] ?? []).map((points) => shape(points, `${this.kind} other`))),
        h("g", this.#polygons.map((points, index) => shape(points, `${this.kind} ${draft ? "draft" : "confirmed"}`, {
          onclick: () => this.#drawing || (this.#selected = index),
        }))),
        this.#drawing && shape(this.#drawing, `${this.kind} draft`)),
      this.#drawing?.map((point, index) => h("span.handle", { class: index === 0 && "first", style: at(point) })),
      this.#selected !== null && this.#handles(this.#polygons[this.#selected]));
  }

  tools() {
    const full = this.#polygons.length >= MOST_POLYGONS;
    const chooseKind = (kind) => ([this.kind, this.#selected, this.#drawing] = [kind, null, null]);
    const edit = (change) => this.drafts.set(this.kind, change(this.#polygons));
    return [
      choice("Kind to ignore", [["smoke", "Ignore smoke"], ["fire", "Ignore fire"]], this.kind, chooseKind),
      h("div.actions", this.#drawing
        ? [
          button("Finish area", () => this.#add(this.#drawing), { kind: "primary", off: this.#drawing.length < 3 }),
          button("Cancel", () => (this.#drawing = null)),
        ] : [
          button("Draw an area", () => ([this.#drawing, this.#selected] = [[], null]), { off: full }),
          button("Add a square", () => this.#add(SQUARE), { off: full }),
          button("Remove area", () => edit((all) => all.toSpliced(this.#selected, 1)), { off: this.#selected === null }),
        ]),
      this.#polygons.length > 0 && !this.#drawing && choice(
        "Area to edit", this.#polygons.map((_, index) => [index, `Area ${index + 1}`]), this.#selected, (index) => (this.#selected = index)),
      h("p.muted", this.#drawing ? "Click or tap each corner on the picture, then finish."
        : this.#selected !== null ? "Drag a corner, or focus it and use the arrow keys. Delete removes it, and + adds one."
        : "No alarm starts inside an area. A plume that grows out of one still alarms."),
    ];
  }

  #add(points) {
    this.drafts.set(this.kind, [...this.#polygons, points]);
    [this.#selected, this.#drawing] = [this.#polygons.length - 1, null];
  }

  #addCorner(event) {
    if (!this.#drawing) return;
    if (event.target.matches(".first") && this.#drawing.length >= 3) this.#add(this.#drawing);
    else if (this.#drawing.length < MOST_CORNERS) this.#drawing.push(corner(fractionsOf(event, event.currentTarget)));
  }

  #handles(points) {
    const replace = (...splice) => this.drafts.set(this.kind, this.#polygons.with(this.#selected, points.toSpliced(...splice)));
    return points.map((point, index) => {
      const next = points[(index + 1) % points.length];
      const halfway = corner([(point[0] + next[0]) / 2, (point[1] + next[1]) / 2]);
      const split = () => points.length < MOST_CORNERS && replace(index + 1, 0, halfway);
      const onkeydown = (event) => {
        const [arrow, step] = [ARROWS[event.key], event.shiftKey ? 0.05 : 0.01];
        if (arrow) replace(index, 1, corner([point[0] + arrow[0] * step, point[1] + arrow[1] * step]));
        else if (event.key === "+") split();
        else if (["Delete", "Backspace"].includes(event.key) && points.length > 3) replace(index, 1);
        else return;
        event.preventDefault();
      };
      const onpointermove = (event) => {
        const held = event.target.hasPointerCapture(event.pointerId);
        if (held) replace(index, 1, corner(fractionsOf(event, event.target.parentNode)));
      };
      return h("span.handles", { key: index },
        h("span.handle.halfway", { style: at(halfway), onclick: split, "aria-hidden": true }, "+"),
        h("button.handle", {
          type: "button", style: at(point), onkeydown, onpointermove,
          "aria-label": `Corner ${index + 1}, ${Math.round(point[0] * 100)}% across, ${Math.round(point[1] * 100)}% down`,
          onpointerdown: (event) => event.target.setPointerCapture(event.pointerId),
        }));
    });
  }
}

const at = ([x, y]) => `left:${percent(x)};top:${percent(y)}`;
