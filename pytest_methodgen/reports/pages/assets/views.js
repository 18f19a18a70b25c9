// Each view takes { method, mode, sample, generation, text }, where `text` restores a stored text, and gives its elements.

const TRUE_BODY = "true body";
const MARKER =
  /(<[|｜][^\s<>]+[|｜]>|<(?:fim_\w+|file_sep|repo_name|PRE|SUF|MID)>|\[(?:SUFFIX|PREFIX|suffix)\]|^\[(?:system|user|assistant)\]$|\/\* WRITE THE BODY HERE \*\/)/m;

const note = (text) => el("p", { class: "muted" }, text);
const tag = (text, kind = "") => el("span", { class: `tag ${kind}` }, text);
const dot = (verdict, title) => el("i", { class: `dot ${verdict}`, title });
const code = (text) => el("pre", {}, highlight(text));
const plain = (text) => el("pre", {}, text);
const marked = (text) => text.split(MARKER).map((part, at) => (at % 2 ? el("mark", {}, part) : highlight(part)));
const titled = (title, content) => content && [el("h3", {}, title), content];
const listed = (title, lines) => lines?.length > 0 && titled(title, plain(lines.join("\n")));
const fold = (summary, ...content) => el("details", {}, el("summary", {}, summary), content);
const figure = (value) =>
  typeof value === "number" && !Number.isInteger(value) ? value.toFixed(value < 100 ? 3 : 0) : String(value ?? "–");

function table(header, rows, kind = "") {
  const line = (cell, cells) =>
    el(
      "tr",
      {},
      cells.map((content) => el(cell, {}, content)),
    );
  return el(
    "div",
    { class: "scroll", tabindex: 0 },
    el(
      "table",
      { class: kind },
      line("th", header),
      rows.map((row) => line("td", row)),
    ),
  );
}

function choice(key, options, chosen, label) {
  const items = options.map((name) => el("option", { selected: name === chosen ? "" : null }, name));
  return el("select", { id: key, "aria-label": label, onchange: (event) => go({ [key]: event.target.value }) }, items);
}

const dedented = (body) => inside(`${body}}`);

/** A body with the numbers that its lines have in the file, or with none if those are not known. */
function numbered(body, brace, isNumbered = true) {
  const first = firstLine(body, brace);
  const row = (line, at) =>
    el("tr", {}, el("td", { class: "margin" }, isNumbered && first + at), el("td", {}, highlight(line)));
  return el("table", { class: "lines" }, dedented(body).split("\n").map(row));
}

/** A unified diff. Its lines have their numbers in the patched files, which the compiler's errors cite. */
function patchTable(diff) {
  let [number, left] = [0, 0];
  const row = (line) => {
    const hunk = line.match(/^@@ \S+ \+(\d+)(?:,(\d+))?/);
    if (hunk) [number, left] = [Number(hunk[1]), Number(hunk[2] ?? 1)];
    const kind = /^(diff|---|\+\+\+|@@|Binary) /.test(line) ? "gap" : { "+": "added", "-": "removed" }[line[0]];
    const isInFile = /^[+ ]/.test(line) && left-- > 0;
    return el("tr", { class: kind }, el("td", { class: "margin" }, isInFile && number++), el("td", {}, line || " "));
  };
  return el("table", { class: "lines patch" }, diff.trimEnd().split(/\r?\n/).map(row));
}

/** One diff for each file of a patch. */
const fileDiffs = (patch) =>
  patch.split(/^(?=diff --git )/m).map((diff) => {
    const path = diff.match(/^diff --git a\/(.*) b\/\1$/m)?.[1] ?? "";
    const state = diff.match(/^(new|deleted) file mode/m)?.[1];
    const lines = diff.includes("\n@@") ? diff.slice(diff.indexOf("\n@@") + 1) : "Binary file";
    return el("details", { open: "" }, el("summary", { class: "mono" }, path, state && tag(state)), patchTable(lines));
  });

const isMethod = (method) => !method.true_patch;
const trueCode = (method) =>
  isMethod(method) ? titled("True body", code(dedented(method.body))) : titled("True patch", fileDiffs(method.true_patch));

/** The page has a generation's patch only if that changes more than the body. */
const editsOf = ({ patch, dropped }) => [
  titled("Patch", patch ? fileDiffs(patch) : null),
  listed("Edits that were dropped", dropped),
];

/** The line of the numbered body that a compile error cites, or null if the error lies elsewhere. */
function lineInBody(error, { body, patch }, method) {
  const [, file, line] = error.match(/^(.+?\.java):(\d+)/) ?? [];
  if (patch || body == null || file !== method.file_path) return null;
  const offset = line - method.body_line;
  return offset >= 0 && offset < body.split("\n").length ? line : null;
}

const hasBody = ({ verdict, body }) => verdict !== "malformed" && body != null;
const whyNoBody = (one) =>
  one.verdict === "malformed" || one.verdict === "not_measured"
    ? `${one.verdict}: ${one.reason ?? "the reason is not in this page"}`
    : "The reply was not saved.";

function causeOf({ cause, unknown_name: unknown }) {
  const where = { true: ", which was in the prompt", false: ", which was not in the prompt" };
  const right =
    unknown?.right_name && `It may stand for ${unknown.right_name}${where[unknown.right_name_in_prompt] ?? ""}.`;
  return cause && note(`${INDEX.causes[cause]}${unknown ? `: ${unknown.name}` : ""}. ${right ?? ""}`);
}

function bodyOf(one, method) {
  const { body, reply, reason, patch, compile_errors: errors } = one;
  const text = hasBody(one)
    ? isMethod(method) && numbered(body, method.body_line, !patch)
    : one.verdict === "malformed" && reply && plain(reply);
  const remark = !errors.length && (reason ?? (!hasBody(one) && "The reply was not saved."));
  return [text, remark && el("p", { class: "muted reason" }, remark), errorsOf(one, method), causeOf(one), editsOf(one)];
}

/** Each error of the compiler, whole. One in the body has the number of its line there. */
const errorsOf = (one, method) =>
  one.compile_errors.map((error) =>
    el("pre", { class: "error" }, lineInBody(error, one, method) ? error.replace(/^.+?\.java:/, "line ") : error),
  );

const differenceTag = (accepted) => tag(accepted ? "accepted difference" : "differs");

function codeView({ method, mode: chosen }) {
  const answers = [...new Set([chosen, ...Object.keys(method.modes)])].map((mode) => {
    const sample = method.modes[mode];
    const one = generationOf(sample);
    const tags = [
      one.scores.em && tag("exact match", "good"),
      one.behaviour === "diverges" && differenceTag(one.accepted),
      one.scores.target_pass != null && tag(`${Math.floor(100 * one.scores.target_pass)}% of target tests`),
      one.verbatim && tag("word for word"),
      one.cut_off && tag("cut off"),
      sample.prompt.renamed && tag("true names restored"),
      sample.prompt.oracle && tag("oracle"),
      sample.labels.map((label) => tag(label)),
    ];
    const heading = el("h3", {}, dotOf(one), mode, el("span", { class: "muted" }, one.verdict), tags);
    return el("div", { class: mode === chosen ? "chosen" : null }, heading, bodyOf(one, method));
  });
  return el(
    "div",
    { class: "columns" },
    el("div", {}, isMethod(method) ? titled("True body", numbered(method.body, method.body_line)) : trueCode(method)),
    answers,
  );
}

/** Two texts to choose, and the layout, above their diff. */
function comparing(key, texts, mode, options) {
  const others = Object.keys(texts).filter((name) => name !== mode);
  if (!others.length) return note("There is no other mode to compare with.");
  const other = others.includes(state[key]) ? state[key] : others[0];
  const split = (state.layout ?? (innerWidth > 760 ? "split" : "unified")) !== "unified";
  const layouts = ["split", "unified"].map((name) =>
    el("button", { id: name, "aria-pressed": split === (name === "split"), onclick: () => go({ layout: name }) }, name),
  );
  return [
    el(
      "div",
      { class: "row" },
      choice(key, others, other, "Compare with"),
      `against ${mode}`,
      layouts,
      options.remark?.(other),
    ),
    diffTable(texts[other], texts[mode], { split, ...options, starts: [other, mode].map(options.startOf ?? (() => 1)) }),
  ];
}

/** The call on which a body differs from the true one, or why none is known. */
function behaviourOf({ behaviour, behaviour_reason: reason, witness, agreement, accepted }, method, mode) {
  if (!witness) return behaviour && note(`Behaviour: ${behaviour}, because ${reason}.`);
  const outcome = (text) => el("span", { class: "mono" }, text);
  return el(
    "section",
    { id: "witness" },
    el("h3", {}, "Witness ", differenceTag(accepted)),
    !accepted && note("Both bodies pass the tests, and either may be the right one."),
    agreement != null && note(`They agree on ${Math.floor(agreement * 1000) / 10}% of the compared calls.`),
    code(witness.call),
    table(
      ["", outcome(witness.where || "The call")],
      [
        ["True body", outcome(witness.expected)],
        ["This body", outcome(witness.actual)],
      ],
    ),
    note(`From a call in ${witness.built_by.join(" and ")}. To rerun it:`),
    plain(`methodgen witness RESULTS_FOLDER ${method.task_id} --mode ${mode}`),
    !accepted && note("If the difference is no error, accept it:"),
    !accepted && plain(`methodgen witness EXPERIMENT_FILE ${method.task_id} --mode ${mode} --accept`),
    witness.test_source && fold("A test that pins today's behaviour", code(witness.test_source)),
  );
}

function diffView({ method, mode, generation }) {
  if (!hasBody(generation)) return [note(whyNoBody(generation)), generation.reply && plain(generation.reply)];
  if (!isMethod(method)) {
    const sides = [trueCode(method), editsOf(generation)].map((side) => el("div", {}, side));
    return [el("div", { class: "columns" }, sides), errorsOf(generation, method), behaviourOf(generation, method, mode)];
  }
  const answers = Object.entries(method.modes).map(([name, sample]) => [name, generationOf(sample)]);
  const bodies = Object.fromEntries([
    [TRUE_BODY, method.body],
    ...answers.filter(([, one]) => hasBody(one)).map(([name, one]) => [name, one.body]),
  ]);
  const texts = Object.fromEntries(Object.entries(bodies).map(([name, body]) => [name, dedented(body)]));
  const startOf = (name) => firstLine(bodies[name], method.body_line);
  return [
    comparing("against", texts, mode, { startOf }),
    errorsOf(generation, method),
    editsOf(generation),
    behaviourOf(generation, method, mode),
  ];
}

function promptView({ method, sample, generation, text }) {
  if (!sample.prompt.text)
    return note((generation.verdict === "not_measured" && generation.reason) || "The prompt is not in this page.");
  const size =
    sample.prompt.tokens &&
    note(`${sample.prompt.tokens} tokens${sample.prompt.trimmed ? ", trimmed to fit the window" : ""}`);
  const reply = [
    titled("Reasoning", generation.reasoning && plain(generation.reasoning)),
    titled("Reply", generation.reply && plain(generation.reply)),
  ];
  return [
    size,
    el("pre", {}, marked(text(sample.prompt.text))),
    reply,
    trueCode(method),
  ];
}

function promptsView({ method, mode, sample, text }) {
  if (!sample.prompt.text) return note("The prompts are not in this page.");
  const prompts = Object.entries(method.modes)
    .filter(([, one]) => one.prompt.text)
    .map(([name, one]) => [name, text(one.prompt.text)]);
  const size = (one) => (one.prompt.tokens ? `${one.prompt.tokens} tokens` : `${text(one.prompt.text).length} characters`);
  const remark = (other) => el("span", { class: "muted" }, `${size(method.modes[other])} against ${size(sample)}`);
  return comparing("beside", Object.fromEntries(prompts), mode, { fold: true, paint: marked, remark });
}

function checksView({ method, mode, generation }) {
  const modes = [...new Set([mode, ...Object.keys(method.modes)])];
  const all = modes.map((name) => generationOf(method.modes[name]));
  const facts = all.map((one) => ({
    verdict: one.verdict,
    cause: one.cause,
    behaviour: one.behaviour,
    agreement: one.agreement,
    ...one.scores,
    tests_run: one.test_eval?.tests_run,
    prompt_tokens: one.reported_usage?.prompt_tokens,
    completion_tokens: one.reported_usage?.completion_tokens,
    cost: one.cost?.toPrecision(3),
    finish_reason: one.finish_reason,
    latency_ms: one.latency_ms && Math.round(one.latency_ms),
    judge_route: one.route,
    judge_ms: one.route && Math.round(one.duration_ms),
  }));
  const names = [...new Set(facts.flatMap(Object.keys))].filter((name) => facts.some((one) => one[name] != null));
  const tests = generation.test_eval;
  return [
    ["malformed", "not_measured"].includes(generation.verdict) && note(whyNoBody(generation)),
    generation.compile_errors?.length > 0 ? bodyOf(generation, method) : causeOf(generation),
    listed("Failing tests", tests?.failed_test_names),
    listed("What the tests said", tests?.error_messages),
    generation.route === "fast" &&
      tests?.tests_failed > 0 &&
      note("The fast judge stopped at the first failing test, so others may fail too."),
    listed("Imports added from the reply", generation.imports),
    listed("Warnings", generation.warnings),
    titled(
      "Metrics, latency and tokens",
      el(
        "div",
        { id: "checks" },
        table(
          ["", ...modes.map((name) => name.split(/(?<=_)/).map((part) => [part, el("wbr")]))],
          names.map((name) => [INDEX.scores[name] ?? name.replaceAll("_", " "), ...facts.map((one) => figure(one[name]))]),
          "figures",
        ),
      ),
    ),
  ];
}

function targetView({ method, sample }) {
  const lines = method.coverage.line_coverage?.map(({ line, covered, source }) =>
    el(
      "tr",
      { class: covered ? "added" : "removed" },
      el("td", { class: "margin" }, `${line} ${covered ? "✓" : "✗"}`),
      el("td", {}, highlight(source)),
    ),
  );
  const calls = (list) =>
    table(
      ["#", "Signature", "Resolved"],
      list.map((call, at) => [at + 1, el("span", { class: "mono" }, call.signature), call.resolution_mode]),
    );
  const [ordered, used, outline] = [method.invocations, sample.prompt.invocations, method.outline ?? {}];
  return [
    titled("Statement", method.statement && plain(method.statement)),
    trueCode(method),
    listed("Literals that the tests demand, and the files do not show", method.literals),
    titled("Line coverage by the project's tests", lines?.length > 0 && el("table", { class: "lines" }, lines)),
    method.coverage.mutation_score != null &&
      note(`The tests catch ${Math.round(100 * method.coverage.mutation_score)}% of the small changes that were tried.`),
    titled("Invocations", ordered.length > 0 && calls(ordered)),
    titled(
      "In the order that this mode showed",
      used.some((call, at) => call.signature !== ordered[at]?.signature) && calls(used),
    ),
    listed("Tests that run it", method.coverage.test_file_paths),
    listed("Fields", outline.fields),
    listed("Supertypes", outline.supertypes),
    listed("Imports", outline.imports),
  ];
}

const NOT_RETRIEVING = "This mode retrieves nothing. Choose a retrieval mode above.";

function retrievedView({ method, sample, generation, text }) {
  if (!sample.prompt.retrieval_results) return note(NOT_RETRIEVING);
  const wanted = new Set(method.invocations.map((call) => call.signature));
  const atHand = new Set(
    unqualified([method.signature, ...Object.values(method.outline ?? {})].join(" ")).match(/\b[A-Z]\w\w+/g),
  );
  const hits = sample.prompt.retrieval_results.map((hit) => {
    const types = [...new Set((hit.typeProfile ? text(hit.typeProfile) : hit.signature).match(/\b[A-Z]\w\w+/g))].filter(
      (name) => atHand.has(name),
    );
    const owners = [...new Set(hit.overlap.map((call) => unqualified(call.split("::")[0])))];
    const summary = [
      `${hit.rank}. `,
      el("span", { class: "mono" }, unqualified(hit.id)),
      hit.score != null && tag(`score ${Number(hit.score.toPrecision(3))}`),
      hit.overlap.length > 0 && tag(`${hit.overlap.length} of ${wanted.size} calls`, "good"),
    ];
    const stored = (title, key) => titled(title, hit[key] && plain(text(hit[key])));
    return fold(
      summary,
      note(hit.filePath),
      code(hit.signature + (hit.methodBody ? ` ${text(hit.methodBody)}` : ";")),
      listed("Calls of the true body that it shows", hit.overlap),
      titled(
        "Shared owners",
        owners.length > 0 &&
          el(
            "div",
            { class: "row" },
            owners.map((name) => tag(name, "good")),
          ),
      ),
      titled(
        "Shared types",
        types.length > 0 &&
          el(
            "div",
            { class: "row" },
            types.map((name) => tag(name)),
          ),
      ),
      titled("Score", hit.explain && plain(hit.explain)),
      stored("Type profile", "typeProfile"),
      stored("Method card", "methodCard"),
      stored("Invocation profile", "invocationProfile"),
    );
  });
  if (hits.length) hits[0].open = true;
  const measures = Object.entries(generation.scores).filter(([name]) => /_at_k|mrr|retrieval_|owner_|api_/.test(name));
  return [
    el(
      "div",
      { class: "row" },
      measures.map(([name, value]) => tag(`${name} ${value.toFixed(2)}`)),
    ),
    hits.length ? hits : note("Nothing was retrieved."),
  ];
}

function queryView({ method, sample }) {
  if (sample.prompt.retrieval_query == null) return note(NOT_RETRIEVING);
  const outline = method.outline ?? {};
  const inputs = [
    listed("Signature", [method.signature]),
    ...["imports", "fields", "supertypes"].map((key) => listed(key[0].toUpperCase() + key.slice(1), outline[key])),
  ];
  return [titled("Query", plain(sample.prompt.retrieval_query)), inputs];
}

function blockView({ method, sample, text }) {
  const added = sample.prompt.block
    ? el("pre", {}, marked(text(sample.prompt.block)))
    : note("This mode added nothing to the prompt.");
  return el(
    "div",
    { class: "columns" },
    el("div", {}, titled("Added to the prompt", added)),
    el("div", {}, trueCode(method)),
  );
}

const STOPS = {
  exited: "It exited",
  time_limit: "Its time was up",
  token_budget: "Its token budget was spent",
  fault: "A fault ended it",
};

function codingAgentView({ coding_agent: run, cost, reason }, text) {
  const steps = run.steps.map((step, at) =>
    fold(
      [
        `Step ${at + 1}`,
        step.status === 200
          ? tag(`${step.is_estimated ? "about " : ""}${step.prompt_tokens} + ${step.completion_tokens} tokens`)
          : tag(`refused with ${step.status}`, "bad"),
        tag(`${(step.latency_ms / 1000).toFixed(1)} s`),
        el("span", { class: "muted mono" }, ` ${(step.reply ?? "").replace(/\s+/g, " ").slice(0, 80)}`),
      ],
      titled("New in the prompt", step.prompt && el("pre", {}, text(step.prompt))),
      titled("Reply", step.reply != null && plain(step.reply)),
    ),
  );
  const facts = [
    `${STOPS[run.stop]}${run.exit_code == null ? "" : ` with code ${run.exit_code}`} after ${(run.duration_ms / 1000).toFixed(1)} s.`,
    cost != null && `It cost ${Number(cost.toPrecision(3))}.`,
    reason,
  ];
  return [
    note(facts.filter(Boolean).join(" ")),
    titled("Edits", run.diff ? patchTable(run.diff) : note(run.diff == null ? "They were not saved." : "It changed no file.")),
    listed("Edits that were dropped", run.dropped),
    titled("Transcript", steps.length ? steps : note("It asked the model nothing.")),
    run.output && titled("Output", fold("What the agent printed", plain(run.output))),
  ];
}

function agentsView({ generation, text }) {
  if (generation.coding_agent) return codingAgentView(generation, text);
  const run = generation.agent;
  if (!run) return note("This mode has no agents.");
  const outcome = (round) =>
    round.body == null && round.compile_errors.length
      ? "no usable body"
      : round.compile_errors.length
        ? "does not compile"
        : run.tests?.used.length
          ? `passes ${round.passed.length} of ${run.tests.used.length} designed tests`
          : "compiles";
  const rounds = run.rounds.map((round, at) =>
    fold(
      [
        `Round ${at}: ${outcome(round)}`,
        round.feedback_style && tag(`feedback: ${round.feedback_style}`),
        round.undone && tag("undone"),
        round.set_aside.map((name) => tag(`set aside: ${name}`)),
        tag([dot(round.verdict), ` answer so far: ${round.verdict}`]),
      ],
      round.body != null && code(dedented(round.body)),
      listed("Errors", [...round.compile_errors, ...Object.entries(round.failed).map((pair) => pair.join(": "))]),
    ),
  );
  const turns = run.turns.map((turn) =>
    fold(
      [
        `${turn.role}: ${turn.purpose}`,
        tag(`${turn.prompt_tokens} + ${turn.completion_tokens} tokens`),
        tag(`${(turn.latency_ms / 1000).toFixed(1)} s`),
        turn.cut_off && tag("cut off"),
      ],
      titled("Prompt", turn.prompt && el("pre", {}, marked(text(turn.prompt)))),
      titled("Reply", turn.reply != null && plain(turn.reply)),
    ),
  );
  const tests = run.tests;
  const verdict =
    tests && (tests.problem ?? `accuracy ${figure(tests.accuracy)}, line coverage ${figure(tests.line_coverage)}`);
  return [
    note(`Stopped: ${run.stop}. The answer is that of round ${run.rounds.at(-1).answer}.`),
    titled("Rounds", rounds),
    titled(
      "Designed tests",
      tests &&
        fold(
          `${tests.written} written, ${tests.compiled} compile, ${tests.used.length} used; ${verdict}`,
          tests.source && code(tests.source),
        ),
    ),
    titled("Transcript", turns),
  ];
}

const BEFORE_THE_MODEL = {
  prompt: ["Prompt", promptView],
  retrieved: ["Retrieved code", retrievedView],
  query: ["Search query", queryView],
  block: ["Added context", blockView],
  target: ["The task", targetView],
  prompts: ["Prompts compared", promptsView],
};
const VIEWS = {
  preview: BEFORE_THE_MODEL,
  results: {
    code: ["Code", codeView],
    diff: ["Diff", diffView],
    checks: ["Tests and scores", checksView],
    ...BEFORE_THE_MODEL,
    agents: ["Agents", agentsView],
  },
  figures: { checks: ["Scores", checksView] },
};
