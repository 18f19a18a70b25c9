const INDEX = JSON.parse($("index").textContent);
const TABS = Object.keys(VIEWS[INDEX.kind]);
const FILTERS = ["search", "only", "verdict", "behaviour", "exact", "compiles", "disagree"];
const IS_PREVIEW = INDEX.kind === "preview";

/** All that is shown follows from this, and it is kept in the address, so that the address is a link to it. */
let state = {};
let shown = [];
let paragraphs = null;
let renderings = 0;

const generationOf = (sample) =>
  sample.generations[state.generation] ??
  sample.generations.find((one) => state.behaviour && one.behaviour === state.behaviour) ??
  sample.generations[0];
const current = () => shown.find((entry) => String(entry.number) === state.sample) ?? shown[0];
const projectOf = (entry) => (entry.project ? `${entry.project}: ` : "");
const modesOf = (entry) => INDEX.modes.filter((mode) => Object.hasOwn(entry.modes, mode));
const modeOf = (entry) =>
  modesOf(entry).find((mode) => mode === state.mode) ??
  modesOf(entry).find((mode) => entry.modes[mode][3].includes(state.behaviour)) ??
  modesOf(entry)[0];

function go(changes) {
  state = Object.fromEntries(Object.entries({ ...state, ...changes }).filter(([, value]) => value));
  history.replaceState(null, "", `#${new URLSearchParams(state)}`);
  render();
}

function readAddress() {
  state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  for (const field of FILTERS.map($)) field[field.type === "checkbox" ? "checked" : "value"] = state[field.id] ?? "";
  render();
}

function matches(entry) {
  const marks = Object.entries(entry.modes).filter(([mode]) => !state.only || mode === state.only);
  const verdicts = new Set(
    Object.values(entry.modes)
      .map(([verdict]) => verdict)
      .filter((verdict) => verdict !== "not_measured"),
  );
  const name = `${entry.project ?? ""} ${entry.id} ${entry.id.replace("#", ".")}`.toLowerCase();
  return (
    (state.search ?? "")
      .toLowerCase()
      .split(/\s+/)
      .every((word) => name.includes(word)) &&
    (!state.disagree || verdicts.size > 1) &&
    marks.some(
      ([, [verdict, exact, compiles, behaviours]]) =>
        (!state.verdict || verdict === state.verdict) &&
        (!state.behaviour || behaviours.includes(state.behaviour)) &&
        (!state.exact || exact) &&
        (!state.compiles || compiles),
    )
  );
}

function listItem(entry, place) {
  const dots = IS_PREVIEW
    ? []
    : INDEX.modes.map((mode) => {
        const [verdict, , , behaviours] = entry.modes[mode] ?? [];
        const word = verdict === "passed" && behaviours.includes("diverges") ? "passed diverges" : verdict;
        return dot(word, `${mode}: ${word ?? "not run"}`);
      });
  const [owner, name] = unqualified(entry.id).split("#");
  const label = el("span", {}, el("span", { class: "muted" }, `${projectOf(entry)}${owner}.`), name);
  Object.assign(entry, {
    place,
    item: el("li", { title: entry.id, onclick: () => go({ sample: String(entry.number) }) }, label, dots),
  });
  return entry.item;
}

async function render() {
  const view = IS_PREVIEW || state.view === "samples" || (state.sample && !state.view) ? "samples" : "overview";
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== view;
  for (const button of document.querySelectorAll("[data-view]")) button.ariaPressed = button.dataset.view === view;
  if (view !== "samples") return;
  if (!$("methods").firstChild) $("methods").append(...INDEX.methods.map(listItem));
  shown = INDEX.methods.filter(matches);
  const [entry, visible, rendering] = [current(), new Set(shown), ++renderings];
  for (const other of INDEX.methods) {
    other.item.hidden = !visible.has(other);
    other.item.ariaCurrent = other === entry;
  }
  $("count").textContent = `${shown.length} of ${INDEX.methods.length}`;
  entry?.item.scrollIntoView({ block: "nearest" });
  $("detail").ariaBusy = true;
  const detail = entry ? await detailOf(entry) : [note("No method matches these filters.")];
  if (rendering !== renderings) return;
  $("detail").replaceChildren(el("div", {}, detail));
  $("detail").ariaBusy = false;
}

async function detailOf(entry) {
  const tab = TABS.includes(state.tab) ? state.tab : TABS[0];
  const method = await (entry.data ??= unpack(`method-${entry.place}`));
  const stored = ["code", "diff", "checks", "target"].includes(tab)
    ? null
    : await (paragraphs ??= unpack("paragraphs"));
  const mode = modeOf(entry);
  const sample = method.modes[mode];
  const generation = generationOf(sample);
  const button = (isChosen, changes, ...content) =>
    el("button", { "aria-pressed": isChosen, onclick: () => go(changes) }, content);
  const modes = Object.entries(method.modes).map(([name, one]) =>
    button(name === mode, { mode: name }, !IS_PREVIEW && dot(generationOf(one).verdict), name),
  );
  const generations = sample.generations.map((one, at) =>
    button(one === generation, { generation: String(at) }, dot(one.verdict), at + 1),
  );
  const link = `#${new URLSearchParams({ sample: entry.number, mode, tab, generation: sample.generations.indexOf(generation) })}`;
  const text = (numbers) => numbers.map((number) => stored[number]).join("");
  return [
    el(
      "div",
      { class: "heading" },
      el("h2", {}, projectOf(entry) + unqualified(entry.id)),
      el("a", { id: "link", href: link }, `Link to sample ${entry.number}`),
    ),
    method.file_path && el("p", { class: "muted mono" }, method.method_signature, el("br"), method.file_path),
    el("div", { class: "row", id: "modes" }, modes),
    generations.length > 1 && el("div", { class: "row", id: "generations" }, "Generation", generations),
    el(
      "div",
      { class: "row tabs" },
      TABS.map((name, at) =>
        button(name === tab, { tab: name }, el("kbd", {}, (at + 1) % 10), VIEWS[INDEX.kind][name][0]),
      ),
    ),
    el("div", { id: "view" }, VIEWS[INDEX.kind][tab][1]({ method, mode, sample, generation, text })),
  ];
}

function step(list, from, by) {
  return list[Math.min(Math.max(list.indexOf(from) + by, 0), list.length - 1)];
}

/** Keys for samples act only where a sample is shown. On the overview the arrows scroll. */
const stepSample = (by) => () =>
  $("samples").hidden
    ? $("overview").scrollBy(0, by * 60)
    : current() && go({ sample: String(step(shown, current(), by).number) });
const stepMode = (by) => () => current() && go({ mode: step(modesOf(current()), modeOf(current()), by) });

for (const verdict of new Set(
  INDEX.methods.flatMap((entry) => Object.values(entry.modes).map(([verdict]) => verdict)),
)) {
  $("verdict").append(el("option", {}, verdict));
}
for (const field of FILTERS.map($)) {
  field.oninput = () =>
    go({
      [field.id]: field.type === "checkbox" ? field.checked && "1" : field.value,
      ...(field.id === "only" && { mode: field.value }),
      ...(field.id === "behaviour" && { mode: state.only, generation: "" }),
      ...(field.id === "behaviour" && field.value === "diverges" && { tab: "diff" }),
    });
}
for (const button of document.querySelectorAll("[data-view]")) button.onclick = () => go({ view: button.dataset.view });
onKeys({
  ArrowDown: stepSample(1),
  ArrowUp: stepSample(-1),
  ArrowRight: stepMode(1),
  ArrowLeft: stepMode(-1),
  o: () => go({ view: "overview" }),
  s: () => go({ view: "samples" }),
  "/": () => {
    go({ view: "samples" });
    $("search").focus();
  },
  ...Object.fromEntries(TABS.map((tab, at) => [(at + 1) % 10, () => go({ view: "samples", tab })])),
});
addEventListener("hashchange", readAddress);
readAddress();
