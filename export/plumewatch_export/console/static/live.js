// The fleet as the console last told it.

import { address } from "./api.js";

const SILENCE_MS = 25000;
const RETRY_MS = 2000;

export const live = {
  nodes: new Map(),
  broker: null,
  /** null while connecting, then "up", "down", or "refused" if the token is no longer good. */
  link: null,
  clockOffset: 0,
};

/** In seconds, by the console's clock: a phone's may differ. */
export const now = () => Date.now() / 1000 + live.clockOffset;
export const isCurrent = () => live.link === "up" && live.broker.connected;

export function follow(onNews) {
  const socket = new WebSocket(`ws://${location.host}${address("live")}`);
  let fresh = true;
  let silence = setTimeout(lose, SILENCE_MS);

  socket.onclose = lose;
  socket.onmessage = ({ data }) => {
    const { nodes, now, ...rest } = JSON.parse(data);
    if (fresh) live.nodes.clear();
    fresh = false;
    for (const [name, node] of Object.entries(nodes)) {
      if (node) live.nodes.set(name, { ...node, cameras: new Map(Object.entries(node.cameras)) });
      else live.nodes.delete(name);
    }
    Object.assign(live, rest, { link: "up", clockOffset: now - Date.now() / 1000 });
    clearTimeout(silence);
    silence = setTimeout(lose, SILENCE_MS);
    onNews();
  };

  async function lose() {
    clearTimeout(silence);
    socket.onclose = socket.onmessage = null;
    socket.close();
    if (live.link !== "refused") live.link = "down";
    onNews();
    const page = await fetch(location.href, { signal: AbortSignal.timeout(SILENCE_MS) }).catch(() => null);
    live.link = page?.status === 403 ? "refused" : "down";
    setTimeout(() => follow(onNews), RETRY_MS);
  }
}
