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
  return [first, ...lines.map((line) => line.slice(margin))].join("\n").replace(/^\s*\n/, "");
}

/** The line of the file on which `inside(body)` starts, if the body's brace is on the line `brace`. */
const firstLine = (body, brace) => (brace ? brace + (body.match(/^\s*/)[0].match(/\r\n?|\n/g)?.length ?? 0) : 1);

const unqualified = (text) => text.replace(/\b(?:[a-z_]\w*\.)+(?=[A-Z])/g, "");

/** Whether each word of a query is in a method's id, written with or without packages and with any separator. */
function isFound(query, id) {
  const plain = (text) => text.toLowerCase().replace(/#|::/g, ".");
  const name = plain(`${id}|${unqualified(id)}`).replace(/\s/g, "");
  return plain(query)
    .split(/\s+/)
    .every((word) => name.includes(word));
}

/** A browser may refuse a file its storage, and the theme then lasts until the page is left. */
function withStorage(use) {
  try {
    use(localStorage);
  } catch {}
}

function switchTheme() {
  const root = document.documentElement;
  const current = root.dataset.theme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = current === "dark" ? "light" : "dark";
  withStorage((storage) => storage.setItem("methodgen-theme", root.dataset.theme));
  dispatchEvent(new Event("themechange"));
}
withStorage((storage) => (document.documentElement.dataset.theme = storage.getItem("methodgen-theme") ?? ""));
$("theme").onclick = switchTheme;

/** The keys that scroll. The window itself never does, so they go to the part that `scroller` gives. */
function scrollingKeys(scroller) {
  const pages = (count) => () => scroller().scrollBy(0, count * 0.9 * scroller().clientHeight);
  return {
    PageDown: pages(1),
    PageUp: pages(-1),
    " ": (event) => pages(event.shiftKey ? -1 : 1)(),
    End: () => scroller().scrollTo(0, scroller().scrollHeight),
    Home: () => scroller().scrollTo(0, 0),
  };
}

/** `actions` are by key. A field keeps its own keys, but for those that move through a list from a search box. */
function onKeys(actions) {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    const isSearching = target.matches("input[type=search]");
    if (key === "Escape") {
      event.preventDefault(); // A search box would empty itself, and tell nobody.
      target.blur();
    }
    const isOwn = isSearching
      ? !["ArrowUp", "ArrowDown", "Enter"].includes(key)
      : target.matches(".scroll") && ["ArrowLeft", "ArrowRight"].includes(key) ||
        (target.matches("select") && (key.length > 1 || key === " ")) || ([" ", "Enter"].includes(key) && target.matches("button, input, summary, a"));
    const action = { t: switchTheme, ...actions }[key];
    if (!action || isOwn || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event);
  });
}
