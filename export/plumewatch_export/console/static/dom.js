// A page is a function from state to a tree of h(...). Only what differs is changed, so news from the fleet
// never takes the focus or breaks a drag. Strings become text nodes: there is no way to write markup.

const SVG = "http://www.w3.org/2000/svg";
let drawPage = null;
let due = false;

/** h("p.muted", {title: "…"}, "text", child, [children], null) */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const props = rest[0]?.constructor === Object && !rest[0].children ? { ...rest.shift() } : {};
  props.class = [...classes, props.class].filter(Boolean).join(" ") || null;
  // An absent child keeps its place as empty text, so that its siblings keep their elements.
  const children = rest.flat(2).map((child) => (child?.children ? child : textOf(child)));
  return { tag, props, children };
}

export function mount(root, render) {
  let shown = [];
  drawPage = () => {
    const focused = document.activeElement;
    shown = patchChildren(root, shown, h("", render()).children);
    if (focused !== document.activeElement && focused?.isConnected) focused.focus({ preventScroll: true });
  };
  drawPage();
}

export function redraw() {
  if (due) return;
  due = true;
  queueMicrotask(() => {
    due = false;
    drawPage();
  });
}

function textOf(value) {
  return { tag: "#text", props: {}, text: value === null || value === undefined || value === false ? "" : `${value}` };
}

function patchChildren(parent, before, after) {
  const keyOf = (node, index) => `${node.tag} ${node.props.key ?? `#${index}`}`;
  const known = new Map(before.map((node, index) => [keyOf(node, index), node]));
  after.forEach((node, index) => {
    patch(node, known.get(keyOf(node, index)), parent);
    known.delete(keyOf(node, index));
  });
  for (const gone of known.values()) gone.element.remove();
  let next = parent.firstChild;
  for (const { element } of after) {
    if (element === next) next = next.nextSibling;
    else parent.insertBefore(element, next);
  }
  return after;
}

function patch(node, old, parent) {
  if (node.tag === "#text") {
    node.element = old?.element ?? document.createTextNode(node.text);
    if (old && old.text !== node.text) node.element.data = node.text;
    return;
  }
  const namespace = node.tag === "svg" ? SVG : parent.namespaceURI;
  const element = (node.element = old?.element ?? document.createElementNS(namespace, node.tag));
  patchChildren(element, old?.children ?? [], node.children);
  for (const name of Object.keys({ ...old?.props, ...node.props })) {
    if (name !== "key" && node.props[name] !== old?.props[name]) set(element, name, node.props[name]);
  }
}

function set(element, name, value) {
  if (name.startsWith("on")) {
    element[name] = value && ((event) => (value(event), redraw()));
  } else if (name === "value") {
    element.value = value;
  } else if (name === "style") {
    element.style.cssText = value ?? "";
  } else if (value === null || value === undefined || (value === false && !name.startsWith("aria-"))) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, value);
  }
}
