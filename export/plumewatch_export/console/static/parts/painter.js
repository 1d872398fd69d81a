// Painting blocks on a frame, by pointer or by keyboard.

import { h } from "../dom.js";
import { clamp } from "../format.js";
import { ARROWS, choice, fractionsOf, overlay, picture } from "./controls.js";

const [COLUMNS, ROWS] = [32, 24];
const BRUSHES = [["c", "Not a fire", "clear"], ["s", "Missed smoke", "smoke"], ["f", "Missed fire", "fire"], [".", "Erase", null]];

export class Painter {
  #brush = "c";
  #cursor = [COLUMNS / 2, ROWS / 2];
  #edits = new Map();
  #save;

  /** `save(number, rows)` is called at the end of each stroke. */
  constructor(save) {
    this.#save = save;
  }

  tools() {
    const options = BRUSHES.map(([letter, name, look]) => [letter, [look && h("span.swatch", { class: look }), name]]);
    return choice("Brush", options, this.#brush, (letter) => (this.#brush = letter));
  }

  rowsOf(frame) {
    if (`${this.#edits.get(frame.number)}` === `${frame.paint}`) this.#edits.delete(frame.number);
    return this.#edits.get(frame.number) ?? frame.paint ?? Array(ROWS).fill(".".repeat(COLUMNS));
  }

  stage(frame) {
    const rows = this.rowsOf(frame);
    const squares = (letter) => rows.flatMap((row, y) => [...row].map((block, x) => (block === letter ? `M${x} ${y}h1v1h-1z` : ""))).join("");
    const [x, y] = this.#cursor;
    return h("div.stage.painter", {
      tabindex: 0, role: "application", "aria-label": "Frame to paint on. Arrow keys move, and Space paints a block.",
      onpointerdown: (event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        this.#cursor = blockUnder(event);
        this.#strokeTo(frame, this.#cursor);
      },
      onpointermove: (event) => event.currentTarget.hasPointerCapture(event.pointerId) && this.#strokeTo(frame, blockUnder(event)),
      onpointerup: () => this.#save(frame.number, this.rowsOf(frame)),
      onkeydown: (event) => this.#press(frame, event),
    },
    picture(frame.number, ""),
    overlay(COLUMNS, ROWS,
      BRUSHES.map(([letter, , look]) => look && h("path.paint", { class: look, d: squares(letter) })),
      h("rect.cursor", { x, y, width: 1, height: 1 })));
  }

  #press(frame, event) {
    const [arrow, [x, y]] = [ARROWS[event.key], this.#cursor];
    if (!arrow && event.key !== " ") return;
    event.preventDefault();
    const block = arrow ? [clamp(x + arrow[0], 0, COLUMNS - 1), clamp(y + arrow[1], 0, ROWS - 1)] : [x, y];
    if (!arrow || event.shiftKey) {
      this.#strokeTo(frame, block);
      this.#save(frame.number, this.rowsOf(frame));
    }
    this.#cursor = block;
  }

  /** A quick drag skips blocks, so the whole line from the last one is painted. */
  #strokeTo(frame, [toX, toY]) {
    const [[fromX, fromY], rows] = [this.#cursor, this.rowsOf(frame).map((row) => [...row])];
    const steps = Math.max(Math.abs(toX - fromX), Math.abs(toY - fromY), 1);
    for (let step = 0; step <= steps; step++) {
      rows[Math.round(fromY + ((toY - fromY) * step) / steps)][Math.round(fromX + ((toX - fromX) * step) / steps)] = this.#brush;
    }
    this.#edits.set(frame.number, rows.map((row) => row.join("")));
    this.#cursor = [toX, toY];
  }
}

function blockUnder(event) {
  const [x, y] = fractionsOf(event, event.currentTarget);
  return [clamp(Math.floor(x * COLUMNS), 0, COLUMNS - 1), clamp(Math.floor(y * ROWS), 0, ROWS - 1)];
}
