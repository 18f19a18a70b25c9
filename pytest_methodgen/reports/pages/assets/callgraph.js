const ROWS_AT_ONCE = 200;
const SORTS = {
  name: (a, b) => a.label.localeCompare(b.label),
  package: (a, b) => a.class.package.name.localeCompare(b.class.package.name),
  out: (a, b) => a.out.length - b.out.length,
  in: (a, b) => a.in.length - b.in.length,
};
const listing = { sort: "name", direction: 1, rows: ROWS_AT_ONCE };

let graph = null;
let sources = null;
let frame = null;
/** The view, the vertex and one of its callees. The address has their ids, which outlast a change to the project. */
let state = {};

const selected = () => graph.byId.get(state.vertex);
const swatch = (one) => el("i", { class: "dot", style: `--verdict: ${one.colour}` });

function connect(data) {
  const shared = data.packages
    .map((name) => name.split("."))
    .reduce((a, b) =>
      a.slice(
        0,
        [...a, null].findIndex((part, at) => part !== b[at]),
      ),
    );
  const packages = data.packages.map((name, at) => ({
    name:
      name
        .split(".")
        .slice(Math.max(shared.length - 1, 0))
        .join(".") || "(no package)",
    colour: `hsl(${(215 + at * 137.5) % 360} ${at % 2 ? 55 : 70}% ${[50, 42, 60][at % 3]}%)`,
    size: 0,
  }));
  const classes = data.classes.map(([name, at, x, y, radius]) => ({ name, package: packages[at], x, y, radius }));
  const vertices = data.vertices.map(([id, at, x, y], number) => {
    const label = unqualified(id)
      .replace("::", ".")
      .replace(/ -> [^@]*/, " ")
      .trim();
    const brief = label.split("(")[0];
    classes[at].package.size++;
    return { id, number, label, brief, name: brief.split(".").at(-1), class: classes[at], x, y, in: [], out: [] };
  });
  const edges = data.edges.map(([from, to, weight]) => ({ from: vertices[from], to: vertices[to], weight }));
  for (const edge of edges) {
    edge.from.out.push(edge);
    edge.to.in.push(edge);
  }
  const byDegree = vertices.toSorted((a, b) => b.in.length + b.out.length - a.in.length - a.out.length);
  const byId = new Map(vertices.map((vertex) => [vertex.id, vertex]));
  return { packages, classes, vertices, edges, byId, byDegree, bySize: classes.toSorted((a, b) => b.radius - a.radius) };
}

function nearest(items, distance, limit) {
  let best;
  for (const item of items) {
    const own = distance(item);
    if (own <= limit) [best, limit] = [item, own];
  }
  return best;
}

/** Cleared and sized for the screen, with the theme's colours as a canvas can read them. */
function freshCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  const colours = Object.fromEntries(
    ["page", "card", "text", "muted", "accent", "good"].map((name) => {
      canvas.style.color = `var(--${name})`;
      return [name, getComputedStyle(canvas).color];
    }),
  );
  return { context, width, height, colours };
}

function showTip(event, text) {
  const tip = $("tip");
  tip.hidden = !text;
  tip.textContent = text;
  tip.style.cssText = `left: ${event.clientX + 14}px; top: ${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
}

function listed() {
  const found = graph.vertices.filter((vertex) => isFound($("search").value, vertex.id));
  const name = listing.sort === "name" && $("search").value.toLowerCase().split("(")[0].split(/[.#:]/).at(-1).trim();
  const isExact = (vertex) => vertex.name.toLowerCase() === name;
  return found.sort((a, b) => isExact(b) - isExact(a) || listing.direction * SORTS[listing.sort](a, b));
}

/** Opens the row that is `by` rows from the selected one, or the first row if none is selected. */
function stepRow(by) {
  const found = listed();
  const from = found.indexOf(selected());
  const at = from < 0 ? 0 : Math.min(Math.max(from + by, 0), found.length - 1);
  listing.rows = Math.max(listing.rows, at + 1);
  if (found.length) go({ view: "table", vertex: found[at].id, callee: null }, { isStep: false });
}

function drawTable() {
  const found = listed();
  $("rows").replaceChildren(
    ...found
      .slice(0, listing.rows)
      .map((vertex) =>
        el(
          "tr",
          { "aria-current": vertex === selected(), onclick: () => go({ vertex: vertex.id, callee: null }) },
          el("td", { class: "mono" }, vertex.label),
          el("td", {}, swatch(vertex.class.package), " ", vertex.class.package.name),
          el("td", {}, vertex.out.length),
          el("td", {}, vertex.in.length),
        ),
      ),
  );
  if (listing.isResorted) document.querySelector("#table .stage").scrollTo(0, 0);
  else $("rows").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  listing.isResorted = false;
  $("count").textContent = `${found.length} of ${graph.vertices.length}`;
  $("more").hidden = found.length <= listing.rows;
  for (const header of document.querySelectorAll("[data-sort]")) {
    header.ariaSort =
      header.dataset.sort !== listing.sort ? "none" : listing.direction > 0 ? "ascending" : "descending";
  }
}

const DRAWINGS = { graph: drawGraph, matrix: drawMatrix, table: drawTable };
const view = () => (Object.hasOwn(DRAWINGS, state.view) ? state.view : "graph");

function redraw() {
  cancelAnimationFrame(frame);
  document.querySelector("main").ariaBusy = true;
  frame = requestAnimationFrame(() => {
    DRAWINGS[view()]();
    document.querySelector("main").ariaBusy = false;
  });
}

function linkTo(vertex, figure, isCurrent) {
  const link = el(
    "a",
    { class: "mono", href: `#${new URLSearchParams({ view: view(), vertex: vertex.id })}`, title: vertex.id },
    vertex.label,
  );
  return el(
    "li",
    { "aria-current": isCurrent },
    swatch(vertex.class.package),
    link,
    el("span", { class: "muted" }, figure),
  );
}

async function drawPanel() {
  const vertex = selected();
  if (!vertex) {
    const packages = graph.packages.map((one) =>
      el("li", {}, swatch(one), el("span", {}, one.name), el("span", { class: "muted" }, one.size)),
    );
    const busiest = graph.byDegree.slice(0, 8).map((one) => linkTo(one, one.in.length + one.out.length));
    $("panel").replaceChildren(
      state.vertex ? el("p", { class: "bad" }, `This graph has no method ${state.vertex}.`) : "",
      el("h2", {}, "Packages"),
      el("ul", {}, packages),
      el("h3", {}, "Most connected"),
      el("ul", {}, busiest),
    );
    return;
  }
  const [path, signature, body] = (await (sources ??= unpack("sources")))[vertex.number];
  if (vertex !== selected()) return;
  const list = (id, title, edges, end, colour) => [
    el("h3", { style: `color: var(--${colour})` }, `${title} (${edges.length})`),
    el(
      "ul",
      { id },
      edges.map((edge) =>
        linkTo(edge[end], `× ${edge.weight}`, end === "to" && edge.to.id === state.callee),
      ),
    ),
  ];
  const indented = body && inside(body.slice(1)).replace(/^(?=.)/gm, "    ");
  $("panel").replaceChildren(
    el(
      "div",
      {},
      el("h2", {}, vertex.label),
      el("p", { class: "muted mono" }, path ?? vertex.id),
      list("callees", "Calls", vertex.out, "to", "accent"),
      list("callers", "Called by", vertex.in, "from", "good"),
      el("h3", {}, "Body"),
      body
        ? el("pre", {}, highlight(`${signature} {\n${indented}\n}`))
        : el("p", { class: "muted" }, "It has no body, or the graph's source did not hold it."),
    ),
  );
  $("panel").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
}

/** Many small changes in a row, as in typing, are one step for the browser's Back. */
function go(changes, { isStep = true } = {}) {
  const address = `#${new URLSearchParams(Object.entries({ ...state, ...changes }).filter(([, value]) => value != null))}`;
  const isNew = address !== location.hash && (isStep || !history.state?.isSmall);
  history[isNew ? "pushState" : "replaceState"]({ isSmall: !isStep }, "", address);
  render();
}

function render() {
  state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== view();
  for (const button of document.querySelectorAll("[data-view]")) button.ariaPressed = button.dataset.view === view();
  $("tip").hidden = true;
  if (selected() && camera.zoom) reveal(selected());
  redraw();
  drawPanel();
}

unpack("graph-data").then((data) => {
  graph = connect(data);
  setUpGraph();
  setUpMatrix();
  for (const stage of document.querySelectorAll(".stage"))
    stage.onpointerleave = () => {
      $("tip").hidden = true;
    };
  for (const button of document.querySelectorAll("[data-view]"))
    button.onclick = () => go({ view: button.dataset.view });
  for (const header of document.querySelectorAll("[data-sort]")) {
    const sort = header.dataset.sort;
    const firstDirection = ["in", "out"].includes(sort) ? -1 : 1;
    header.onclick = () => {
      Object.assign(listing, { sort, isResorted: true, direction: sort === listing.sort ? -listing.direction : firstDirection });
      redraw();
    };
  }
  $("search").oninput = () => {
    listing.rows = ROWS_AT_ONCE;
    go({ view: "table" }, { isStep: false });
  };
  $("more").onclick = () => {
    listing.rows *= 4;
    redraw();
  };
  const isReading = ({ target }) =>
    selected() && target !== $("search") && (view() !== "table" || !listed().includes(selected()) || $("panel").contains(target));
  onKeys({
    ...scrollingKeys(() => (view() === "table" && !selected() ? document.querySelector("#table .stage") : $("panel"))),
    ArrowDown: (event) => (isReading(event) ? $("panel").scrollBy(0, 60) : stepRow(1)),
    ArrowUp: (event) => (isReading(event) ? $("panel").scrollBy(0, -60) : stepRow(-1)),
    Enter: (event) => isReading(event) || stepRow(0),
    ...Object.fromEntries(Object.keys(DRAWINGS).map((name, at) => [at + 1, () => go({ view: name })])),
    "/": () => {
      $("search").select();
      $("search").focus();
    },
    Escape: () => go({ vertex: null, callee: null }),
  });
  addEventListener("hashchange", render);
  addEventListener("resize", redraw);
  addEventListener("themechange", redraw);
  render();
});
