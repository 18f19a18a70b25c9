const $ = (id) => document.getElementById(id);

/** An element. Text is only ever added as text, so nothing in the data can become markup. */
function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child != null && child !== false) node.append(child);
  return node;
}

async function unpack(id) {
  const text = atob($(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const KEYWORDS = `abstract assert boolean break byte case catch char class continue default do double else enum extends false
  final finally float for if implements import instanceof int interface long native new null package private protected public
  record return short static super switch synchronized this throw throws transient true try var void volatile while yield`;
const JAVA = new RegExp(
  [
    /(?<comment>\/\/.*|\/\*[^]*?(?:\*\/|$))/.source,
    /(?<literal>"""[^]*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.\w*|[^'\\\n])')/.source,
    `(?<keyword>\\b(?:${KEYWORDS.split(/\s+/).join("|")})\\b)`,
    /(?<type>@\w+|\b[A-Z]\w*[a-z]\w*)|(?<number>\b\d[\w.]*)/.source,
  ].join("|"),
  "g",
);

function highlight(code) {
  const parts = [];
  let position = 0;
  for (const match of code.matchAll(JAVA)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    parts.push(code.slice(position, match.index), el("span", { class: kind }, match[0]));
    position = match.index + match[0].length;
  }
  return [...parts, code.slice(position)];
}

/** A body without its braces and its common indentation. The opening brace may be gone already. */
function inside(body) {
  const lines = body.replace(/\r\n?/g, "\n").trimEnd().replace(/}$/, "").trimEnd().split("\n");
  const first = lines.shift().trim();
  const margin = Math.min(...lines.filter((line) => line.trim()).map((line) => line.search(/\S/)));
  return [first, ...lines.map((line) => line.slice(margin))].join("\n").replace(/^\n+/, "");
}

const unqualified = (text) => text.replace(/\b(?:[a-z_]\w*\.)+(?=[A-Z])/g, "");

function switchTheme() {
  const root = document.documentElement;
  const current = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = current === "dark" ? "light" : "dark";
  dispatchEvent(new Event("themechange"));
}
$("theme").onclick = switchTheme;

/** `actions` are by key. Typing in a field is left alone, but for the keys that move through a list. */
function onKeys(actions) {
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") event.target.blur();
    const isTyping = event.target.matches("input[type=search]") && !["ArrowUp", "ArrowDown"].includes(event.key);
    const action = { t: switchTheme, ...actions }[event.key];
    if (!action || isTyping || event.target.matches("select") || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}
