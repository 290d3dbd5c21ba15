// Making elements, and spelling numbers. Strings only ever become text nodes, never markup.

const byId = id => document.getElementById(id);

/** Absent children and attributes (null, undefined, false) are skipped. `on…` attributes are listeners. */
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (isPresent(value)) node.setAttribute(name, value);
  }
  fill(node, ...children);
  return node;
}

function isPresent(value) {
  return value !== null && value !== undefined && value !== false;
}

function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (isPresent(child)) node.append(child);
}

const quiet = (...children) => element("span", { class: "quiet" }, children);
const toned = (tone, ...children) => element("span", { class: `toned ${tone}` }, children);
const button = (label, onclick) => element("button", { type: "button", onclick }, label);

/** `actions` maps keys to functions. The browser keeps its shortcuts, and the controls inside their keys. */
function onKeys(node, actions) {
  node.addEventListener("keydown", event => {
    const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey;
    if (!isPlain || event.target !== node || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  });
}

/** Scrolls as little as it takes to show the pixels from `top` to `bottom`. */
function reveal(pane, top, bottom) {
  pane.scrollTop = Math.min(top, Math.max(pane.scrollTop, bottom - pane.clientHeight));
}

/** The width of a letter of the monospaced font, at `size` pixels. */
function letterWidth(size) {
  const context = new OffscreenCanvas(0, 0).getContext("2d");
  context.font = monospace(size);
  return context.measureText("m").width;
}

const monospace = size => `${size}px ${getComputedStyle(document.body).getPropertyValue("--mono")}`;

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function isDark() {
  const chosen = document.documentElement.dataset.theme;
  return chosen ? chosen === "dark" : prefersDark.matches;
}

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const ratio = (part, whole) => (whole ? part / whole : 0);

const grouped = new Intl.NumberFormat("en-US").format;
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** As `check` has it: a tie goes to the even digit, and a density that is too low never looks sufficient. */
function densityText(density, threshold) {
  if (density >= 1000) return grouped(Math.floor(density));
  const text = (density % 1 === 0.25 ? density - 0.05 : density).toFixed(1);
  return density < threshold && Number(text) >= threshold ? (Math.floor(density * 10) / 10).toFixed(1) : text;
}

/** A share that is neither nothing nor all never reads as either. */
function percent(share, digits = 1) {
  const step = 10 ** -digits;
  if (share > 0 && 100 * share < step / 2) return `<${step.toFixed(digits)}%`;
  if (share < 1 && 100 * share >= 100 - step / 2) return `>${(100 - step).toFixed(digits)}%`;
  return `${(100 * share).toFixed(digits)}%`;
}

/** A change of a share, in percentage points. */
function points(change) {
  const size = Math.abs(100 * change).toFixed(2);
  if (Number(size) === 0) return quiet(size);
  return change > 0 ? toned("bad", `+${size}`) : toned("cool", `−${size}`);
}
