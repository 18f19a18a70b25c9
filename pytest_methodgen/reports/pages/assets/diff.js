const CONTEXT_LINES = 4;
const MOST_CELLS = 4e6;

/** Pairs of line numbers from 0, with null on the side that lacks the line. Indentation makes no difference. */
function align(left, right) {
  const [a, b] = [left, right].map((lines) => lines.map((line) => line.trim()));
  let [start, endA, endB] = [0, a.length, b.length];
  while (start < endA && start < endB && a[start] === b[start]) start++;
  while (start < endA && start < endB && a[endA - 1] === b[endB - 1]) [endA, endB] = [endA - 1, endB - 1];
  const width = endB - start + 1;
  const isSmall = (endA - start + 1) * width <= MOST_CELLS;
  const common = new Uint16Array(isSmall ? (endA - start + 1) * width : 0);
  const cell = (i, j) => (i - start) * width + j - start;
  for (let i = endA - 1; isSmall && i >= start; i--) {
    for (let j = endB - 1; j >= start; j--) {
      common[cell(i, j)] =
        a[i] === b[j] ? common[cell(i + 1, j + 1)] + 1 : Math.max(common[cell(i + 1, j)], common[cell(i, j + 1)]);
    }
  }
  const pairs = [];
  for (let i = 0, j = 0; i < a.length || j < b.length;) {
    if (i < start || (i >= endA && j >= endB) || (i < endA && j < endB && a[i] === b[j])) pairs.push([i++, j++]);
    else if (j >= endB || (i < endA && (!isSmall || common[cell(i + 1, j)] >= common[cell(i, j + 1)])))
      pairs.push([i++, null]);
    else pairs.push([null, j++]);
  }
  return pairs;
}

/** Puts each run of added lines beside the removed ones before it. */
function sideBySide(pairs) {
  const rows = [];
  let waiting = [];
  for (const [i, j] of pairs) {
    if (i === null && waiting.length) waiting.shift()[1] = j;
    else rows.push([i, j, i === null || j === null]);
    if (j === null) waiting.push(rows.at(-1));
    else if (i !== null) waiting = [];
  }
  return rows;
}

function diffTable(before, after, { split, fold = false, paint = highlight, starts = [1, 1] }) {
  const [left, right] = [before, after].map((text) => text.split(/\r?\n/));
  const pairs = align(left, right);
  const rows = split ? sideBySide(pairs) : pairs.map(([i, j]) => [i, j, i === null || j === null]);
  const cells = (margin, line, kind) => [
    el("td", { class: `margin ${kind}` }, margin),
    el("td", { class: kind }, paint(line)),
  ];
  const side = (lines, start, at, kind) => (at === null ? cells("", "", "") : cells(start + at, lines[at], kind));
  const isNear = (at) =>
    !fold || rows.slice(Math.max(at - CONTEXT_LINES, 0), at + CONTEXT_LINES + 1).some((row) => row[2]);
  const shown = rows.map(([i, j, changed], at) => {
    if (!isNear(at)) {
      const gap = [el("td", { class: "margin" }, "⋯"), el("td", {}, "the same")];
      return (
        (at === 0 || isNear(at - 1)) &&
        el("tr", { class: "gap" }, gap, split && gap.map((cell) => cell.cloneNode(true)))
      );
    }
    const [gone, added] = changed ? ["removed", "added"] : ["", ""];
    if (split) return el("tr", {}, side(left, starts[0], i, gone), side(right, starts[1], j, added));
    const margin = `${changed ? "+" : ""}${starts[1] + j}`;
    return el("tr", {}, j === null ? cells("−", left[i], gone) : cells(margin, right[j], added));
  });
  return el("table", { class: "lines" }, shown);
}
