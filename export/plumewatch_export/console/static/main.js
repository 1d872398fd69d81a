// The frame around every page, and which page is shown.

import { h, mount, redraw } from "./dom.js";
import { count, sentence } from "./format.js";
import { follow, isCurrent, live } from "./live.js";
import { alarmPage } from "./pages/alarm.js";
import { fleetPage } from "./pages/fleet.js";
import { historyPage } from "./pages/history.js";
import { setupPage } from "./pages/setup.js";
import { teachPage } from "./pages/teach.js";

const ROUTES = [
  [/^#\/alarms$/, historyPage],
  [/^#\/alarms\/(\d+)$/, alarmPage],
  [/^#\/cameras\/([\w-]+)\/([\w-]+)$/, setupPage],
  [/^#\/cameras\/([\w-]+)\/([\w-]+)\/teach$/, teachPage],
  [/^#\/cameras\/([\w-]+)\/([\w-]+)\/alarms$/, historyPage],
  [/^/, fleetPage],
];

let page = null;
let route = null;

function open() {
  route = location.hash;
  const [pattern, make] = ROUTES.find(([pattern]) => pattern.test(route));
  page = make(...route.match(pattern).slice(1));
  page.refresh?.();
}

function problems() {
  if (live.link === "refused") return ["This address is no longer good. Open the one that the console printed."];
  if (live.link === "down") return ["The console has stopped or cannot be reached. Nothing here is live. Retrying…"];
  const { broker, storage_problem: storage } = live;
  const cause = broker?.problem ? sentence(broker.problem).replace(/^M/, "m") : "";
  return [
    broker?.problem && `No connection to the broker: new alarms will not show here. ${cause} Retrying…`,
    storage && `Part of the history could not be saved: ${storage}. Mend that, and restart the console.`,
  ].filter(Boolean);
}

function render() {
  const unseen = live.new_alarms ?? 0;
  const here = (pattern) => (pattern.test(route) ? "page" : null);
  document.title = `${unseen ? `(${unseen}) ` : ""}${page.title} · Plumewatch`;
  return [
    h("header",
      h("div.bar",
        h("span.brand", h("img", { src: "static/icon.svg", alt: "" }), h("span", "Plumewatch")),
        h("nav", { "aria-label": "Main" },
          h("a", { href: "#/", "aria-current": here(/^#?\/?$/) }, "Fleet"),
          h("a", { href: "#/alarms", "aria-current": here(/^#\/alarms/) },
            "Alarms", unseen > 0 && h("span.count", { title: "Not yet acknowledged" }, unseen))),
        h("span.label", live.label),
        h("span.link", { class: isCurrent() && "up", title: live.broker?.address }, isCurrent() ? "Live" : "Not live")),
      h("div.banners", { role: "alert" }, problems().map((text) => h("p", text)))),
    h("p.unseen", { role: "status" }, unseen > 0 && `${count(unseen, "alarm")} to acknowledge`),
    h("main", { key: route, tabindex: -1 }, live.broker ? page.render() : h("p.empty", "Connecting…")),
    h("footer",
      "An early-warning aid, not a certified fire alarm.",
      live.unreadable > 0 && ` ${count(live.unreadable, "malformed message")} ignored; see the console's log.`),
  ];
}

addEventListener("hashchange", () => {
  open();
  redraw();
  queueMicrotask(() => {
    scrollTo(0, 0);
    document.querySelector("main").focus({ preventScroll: true });
  });
});

open();
mount(document.getElementById("app"), render);
follow(() => {
  if (live.link === "up") page.refresh?.();
  redraw();
});
