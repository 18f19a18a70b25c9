const INDEX = JSON.parse($("index").textContent);
const TABS = Object.keys(VIEWS[INDEX.kind]);
const isOffered = (tab) => !INDEX.lacks.includes(tab);
const FILTERS = ["search", "only", "verdict", "cause", "behaviour", "exact", "compiles", "disagree"];
const IS_PREVIEW = INDEX.kind === "preview";

/** All that is shown follows from this, and it is kept in the address, so that the address is a link to it. */
let state = {};
let shown = [];
let lastShown = null;
let paragraphs = null;
let renderings = 0;

const projectOf = (entry) => (entry.project ? `${entry.project}: ` : "");
const modesOf = (entry) => INDEX.modes.filter((mode) => Object.hasOwn(entry.modes, mode));
const named = () => INDEX.methods.find((entry) => String(entry.number) === state.sample);
const current = () => (shown.includes(named()) ? named() : shown[0]);

const passesFilters = ([verdict, exact, compiles, behaviour, cause]) =>
  (!state.verdict || verdict === state.verdict) &&
  (!state.behaviour || behaviour === state.behaviour) &&
  (!state.cause || cause === state.cause) &&
  (!state.exact || exact) &&
  (!state.compiles || compiles);
const matchingModes = (entry) =>
  modesOf(entry).filter((mode) => (!state.only || mode === state.only) && entry.modes[mode].some(passesFilters));
const modeOf = (entry) => modesOf(entry).find((mode) => mode === state.mode) ?? matchingModes(entry)[0];
const dotOf = ({ verdict, behaviour }) => dot(behaviour === "diverges" ? "passed diverges" : verdict);
const generationOf = (sample) =>
  sample.generations[state.generation] ??
  sample.generations.find((one) =>
    passesFilters([one.verdict, one.scores.em, one.scores.compilable, one.accepted ? "accepted" : one.behaviour, one.cause]),
  ) ??
  sample.generations[0];

const withChanges = (changes) => Object.entries({ ...state, ...changes }).filter(([, value]) => value);

/** Each change is a step for the browser's Back. Many small ones in a row, as in typing, are one step. */
function go(changes, { isStep = true } = {}) {
  const address = `#${new URLSearchParams(withChanges(changes))}`;
  state = Object.fromEntries(withChanges(changes));
  const isNew = address !== location.hash && (isStep || !history.state?.isSmall);
  history[isNew ? "pushState" : "replaceState"]({ isSmall: !isStep }, "", address);
  render();
}

/** The mode stays the same from method to method, unless the filters are about another one there. */
function openMethod(entry, options) {
  const mode = matchingModes(entry).includes(state.mode) && state.mode;
  go({ sample: String(entry.number), mode, generation: "" }, options);
}

function readAddress() {
  state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  for (const field of FILTERS.map($)) field[field.type === "checkbox" ? "checked" : "value"] = state[field.id] ?? "";
  render();
}

function matches(entry) {
  const verdicts = Object.values(entry.modes)
    .map((marks) => [...new Set(marks.map(([verdict]) => verdict).filter((one) => one !== "not_measured"))].sort())
    .filter((own) => own.length);
  return (
    isFound(state.search ?? "", `${entry.project ?? ""} ${entry.id} ${entry.title ?? ""}`) &&
    (!state.disagree || new Set(verdicts.map(String)).size > 1) &&
    matchingModes(entry).length > 0
  );
}

function nothingToShow() {
  if (state.sample && !named()) return [note(`There is no sample ${state.sample}. Choose a task from the list.`)];
  const rejected = state.search ? INDEX.rejected.filter(([id]) => isFound(state.search, id)) : [];
  const rows = rejected.map(([id, reason]) => [el("span", { class: "mono" }, unqualified(id)), reason]);
  return [note("No method matches these filters."), rows.length > 0 && table(["Not a task", "Reason"], rows)];
}

function listItem(entry, place) {
  const dots = IS_PREVIEW
    ? []
    : INDEX.modes.map((mode) => {
        const [verdict, , , behaviour] = entry.modes[mode]?.[0] ?? [];
        return behaviour === "diverges"
          ? dot("passed diverges", `${mode}: passed, and differs from the true body`)
          : dot(verdict, `${mode}: ${verdict ?? "not run"}`);
      });
  const [owner, name] = unqualified(entry.id).split("#");
  const [first, rest] = entry.title ? [`${name.slice(0, 7)} `, entry.title] : [`${owner}.`, name];
  const label = el("span", {}, el("span", { class: "muted" }, projectOf(entry) + first), rest);
  Object.assign(entry, {
    place,
    item: el("li", { title: entry.id, onclick: () => openMethod(entry) }, label, dots),
  });
  return entry.item;
}

async function render() {
  const view = IS_PREVIEW || state.view === "samples" || (state.sample && !state.view) ? "samples" : "overview";
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== view;
  for (const button of document.querySelectorAll("[data-view]")) button.ariaPressed = button.dataset.view === view;
  const rendering = ++renderings;
  if (view !== "samples") return;
  if (!$("methods").firstChild) $("methods").append(...INDEX.methods.map(listItem));
  shown = INDEX.methods.filter(matches);
  const visible = new Set(shown);
  const entry = state.sample && !named() ? null : current();
  for (const other of INDEX.methods) {
    other.item.hidden = !visible.has(other);
    other.item.ariaCurrent = other === entry;
  }
  if (entry && state.sample && entry !== named()) {
    state.sample = String(entry.number);
    history.replaceState(history.state, "", `#${new URLSearchParams(state)}`);
  }
  $("count").textContent = `${shown.length} of ${INDEX.methods.length}`;
  entry?.item.scrollIntoView({ block: "nearest" });
  $("detail").ariaBusy = true;
  const tab = TABS.includes(state.tab) ? state.tab : TABS[0];
  const loaded = entry && (await load(entry, tab));
  if (rendering !== renderings) return;
  const detail = entry ? detailOf(entry, tab, loaded) : nothingToShow();
  const focused = $("detail").contains(document.activeElement) && document.activeElement.id;
  $("detail").replaceChildren(el("div", {}, detail));
  if (focused) $(focused)?.focus({ preventScroll: true });
  if (`${entry?.number} ${state.tab}` !== lastShown) $("detail").scrollTo(0, 0);
  lastShown = `${entry?.number} ${state.tab}`;
  $("detail").ariaBusy = false;
}

async function load(entry, tab) {
  const method = await (entry.data ??= unpack(`method-${entry.place}`));
  const stored = ["code", "diff", "checks", "target"].includes(tab)
    ? null
    : await (paragraphs ??= unpack("paragraphs"));
  return { method, stored };
}

function detailOf(entry, tab, { method, stored }) {
  const mode = modeOf(entry);
  const sample = method.modes[mode];
  const generation = generationOf(sample);
  const button = (isChosen, changes, ...content) =>
    el("button", { id: Object.entries(changes)[0].join("-"), "aria-pressed": isChosen, onclick: () => go(changes) }, content);
  const modes = Object.entries(method.modes).map(([name, one]) =>
    button(name === mode, { mode: name }, !IS_PREVIEW && dotOf(generationOf(one)), name),
  );
  const generations = sample.generations.map((one, at) =>
    button(one === generation, { generation: String(at) }, dotOf(one), at + 1),
  );
  const place = { sample: String(entry.number), mode, tab, generation: String(sample.generations.indexOf(generation)) };
  const link = `#${new URLSearchParams(withChanges(place))}`;
  const text = (numbers) => numbers.map((number) => stored[number]).join("");
  return [
    el(
      "div",
      { class: "heading" },
      el("h2", {}, projectOf(entry) + (entry.title ?? unqualified(entry.id))),
      el("a", { id: "link", href: link, onclick: copyLink }, `Copy the link to sample ${entry.number}`),
    ),
    method.file_path &&
      el("p", { class: "muted mono" }, method.statement ? method.task_id : [method.signature, el("br"), method.file_path]),
    method.statement && fold("Statement", plain(method.statement)),
    method.body_date && note(`The true code last changed on ${method.body_date}.`),
    el("div", { class: "row", id: "modes" }, modes),
    generations.length > 1 && el("div", { class: "row", id: "generations" }, "Generation", generations),
    el(
      "div",
      { class: "row tabs" },
      TABS.map((name, at) =>
        isOffered(name) && button(name === tab, { tab: name }, el("kbd", {}, (at + 1) % 10), VIEWS[INDEX.kind][name][0]),
      ),
    ),
    el("div", { id: "view" }, VIEWS[INDEX.kind][tab][1]({ method, mode, sample, generation, text })),
  ];
}

async function copyLink(event) {
  const link = event.target;
  event.preventDefault();
  try {
    await navigator.clipboard.writeText(link.href);
    link.textContent = "Copied";
  } catch {
    link.textContent = "Copy it from the address bar";
  }
  history.replaceState(history.state, "", link.href);
}

function step(list, from, by) {
  return list[Math.min(Math.max(list.indexOf(from) + by, 0), list.length - 1)];
}

/** Keys for samples act only where a sample is shown. On the overview the arrows scroll. */
const stepSample = (by) => () =>
  $("samples").hidden
    ? $("overview").scrollBy(0, by * 60)
    : current() && openMethod(step(shown, current(), by), { isStep: false });
const stepMode = (by) => () =>
  !$("samples").hidden && current() && go({ mode: step(modesOf(current()), modeOf(current()), by) }, { isStep: false });

const MARKS = INDEX.methods.flatMap((entry) => Object.values(entry.modes).flat());
for (const verdict of new Set(MARKS.map(([verdict]) => verdict))) $("verdict").append(el("option", {}, verdict));
for (const [value, title] of Object.entries(INDEX.causes)) {
  if (MARKS.some((marks) => marks.at(-1) === value)) $("cause").append(el("option", { value }, title));
}

/** Tells whether any task would be listed with these filters. */
function hasMatch(filters, entries = INDEX.methods, holds = matches) {
  const before = state;
  state = filters;
  const found = entries.some(holds);
  state = before;
  return found;
}

for (const link of document.querySelectorAll("#overview a[href^='#']")) {
  if (!hasMatch(Object.fromEntries(new URLSearchParams(link.hash.slice(1))))) link.replaceWith(...link.childNodes);
}
for (const field of FILTERS.map($)) {
  const change = () => ({ [field.id]: field.type === "checkbox" ? field.checked && "1" : field.value });
  const keepsTheMode = () =>
    hasMatch({ ...state, ...change() }, [current()], (entry) => entry && matchingModes(entry).includes(state.mode));
  field.oninput = () =>
    go(
      {
        ...change(),
        sample: named() && state.sample,
        ...(field.id !== "search" && { generation: "", ...(!keepsTheMode() && { mode: "" }) }),
        ...(field.id === "behaviour" && ["diverges", "accepted"].includes(field.value) && { tab: "diff" }),
      },
      { isStep: field.id !== "search" },
    );
}
for (const button of document.querySelectorAll("[data-view]")) button.onclick = () => go({ view: button.dataset.view });
onKeys({
  ...scrollingKeys(() => ($("samples").hidden ? $("overview") : innerWidth > 760 ? $("detail") : $("samples"))),
  ArrowDown: stepSample(1),
  ArrowUp: stepSample(-1),
  ArrowRight: stepMode(1),
  ArrowLeft: stepMode(-1),
  o: () => go({ view: "overview" }),
  s: () => go({ view: "samples" }),
  "/": () => {
    go({ view: "samples" });
    $("search").select();
    $("search").focus();
  },
  ...Object.fromEntries(TABS.map((tab, at) => [(at + 1) % 10, () => isOffered(tab) && go({ view: "samples", tab })])),
});
addEventListener("hashchange", readAddress);
readAddress();
