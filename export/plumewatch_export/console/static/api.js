// Requests to the console.

import { h, redraw } from "./dom.js";
import { sentence } from "./format.js";

const token = new URLSearchParams(location.search).get("token");

export function address(path, query = {}) {
  return `/api/${path}?${new URLSearchParams({ ...query, token })}`;
}

export const post = (path, body = {}) => request(address(path), { method: "POST", body: JSON.stringify(body) });

async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("the console does not answer");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** The latest answer from an address, with one request under way at most. */
export class Resource {
  value = null;
  error = null;
  #wanted = false;
  #loading = false;

  constructor(locate) {
    this.locate = locate;
  }

  async refresh() {
    this.#wanted = true;
    if (this.#loading) return;
    this.#loading = true;
    while (this.#wanted) {
      this.#wanted = false;
      try {
        [this.value, this.error] = [await request(this.locate()), null];
      } catch (error) {
        this.error = error.message;
      }
      redraw();
    }
    this.#loading = false;
  }

  placeholder() {
    return h("p.empty", this.error ? sentence(this.error) : "Loading…");
  }
}

/** Something that the operator has asked for: under way, done or failed. */
export class Task {
  busy = false;
  error = null;
  result = null;

  async run(work) {
    if (this.busy) return;
    [this.busy, this.error, this.result] = [true, null, null];
    redraw();
    try {
      this.result = await work();
    } catch (error) {
      this.error = error.message;
    }
    this.busy = false;
    redraw();
  }

  status(whileBusy = null) {
    const problem = this.error ?? this.result?.warning;
    const text = problem ? sentence(problem) : this.busy && whileBusy;
    return h("p.status", { role: "status", class: problem && "bad" }, text || null);
  }
}
