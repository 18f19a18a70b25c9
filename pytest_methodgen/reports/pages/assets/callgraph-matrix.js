const ORDERS = {
  index: () => 0,
  class: (a, b) => a.class.name.localeCompare(b.class.name),
  "out-degree": (a, b) => b.out.length - a.out.length,
  "in-degree": (a, b) => b.in.length - a.in.length,
};
const SCALES = {
  log: (weight, most) => (most > 1 ? Math.log(weight) / Math.log(most) : 1),
  linear: (weight, most) => (most > 1 ? (weight - 1) / (most - 1) : 1),
  binary: () => 1,
};
const EDGE_OF_MATRIX = 20;
let cellSize = 1;

function sortMatrix() {
  graph.vertices.toSorted(ORDERS[$("order").value]).forEach((vertex, rank) => {
    vertex.rank = rank;
  });
}

/** The centre of an edge's cell. */
function cellOf(edge) {
  const { scrollLeft, scrollTop } = $("matrix-scroller");
  return [
    (edge.to.rank + 0.5) * cellSize + EDGE_OF_MATRIX - scrollLeft,
    (edge.from.rank + 0.5) * cellSize + EDGE_OF_MATRIX - scrollTop,
  ];
}

/** Only what is in view is drawn: the whole matrix can be larger than a canvas may be. */
function drawMatrix() {
  const { context, width, height, colours } = freshCanvas($("matrix-canvas"));
  const [scroller, count] = [$("matrix-scroller"), graph.vertices.length];
  cellSize = Number($("cell").value) || Math.min((Math.min(width, height) - 2 * EDGE_OF_MATRIX) / count, 32);
  const [side, drawn] = [count * cellSize, Math.max(cellSize - (cellSize >= 8), 2)];
  scroller.firstChild.style.cssText = `width: ${Math.floor(side + 2 * EDGE_OF_MATRIX)}px; height: ${Math.floor(side + 2 * EDGE_OF_MATRIX)}px`;
  const [left, top] = [EDGE_OF_MATRIX - scroller.scrollLeft, EDGE_OF_MATRIX - scroller.scrollTop];
  const fill = (colour, alpha, ...box) => {
    Object.assign(context, { fillStyle: colour, globalAlpha: alpha });
    context.fillRect(...box);
  };
  fill(colours.card, 1, left, top, side, side);
  const [caller, callee] = [selected(), graph.byId.get(state.callee) ?? selected()];
  if (caller) {
    fill(colours.text, 0.12, left, top + caller.rank * cellSize, side, drawn);
    fill(colours.text, 0.12, left + callee.rank * cellSize, top, drawn, side);
  }
  const most = graph.edges.reduce((weight, edge) => Math.max(weight, edge.weight), 1);
  for (const edge of graph.edges) {
    const [x, y] = cellOf(edge);
    const heat = SCALES[$("scale").value](edge.weight, most);
    fill(`hsl(${215 + 150 * heat} 75% 52%)`, 1, x - drawn / 2, y - drawn / 2, drawn, drawn);
  }
  for (const vertex of graph.vertices) {
    fill(vertex.class.package.colour, 1, left + vertex.rank * cellSize, 8, cellSize + 0.5, 8);
    fill(vertex.class.package.colour, 1, 8, top + vertex.rank * cellSize, 8, cellSize + 0.5);
  }
  const key = $("scale").value === "binary" || most === 1 ? "" : ` Blue is 1 call, and red is ${most}.`;
  $("matrix-key").textContent = `Rows call columns.${key}`;
}

function edgeAt(event) {
  const box = $("matrix-canvas").getBoundingClientRect();
  const distance = (edge) =>
    Math.max(
      ...cellOf(edge).map((place, axis) => Math.abs(place - [event.clientX - box.left, event.clientY - box.top][axis])),
    );
  return nearest(graph.edges, distance, Math.max(cellSize / 2, 4));
}

function setUpMatrix() {
  const scroller = $("matrix-scroller");
  scroller.onscroll = $("scale").oninput = $("cell").oninput = redraw;
  $("order").oninput = () => {
    sortMatrix();
    redraw();
  };
  scroller.onpointermove = (event) => {
    const edge = edgeAt(event);
    showTip(event, edge && `${edge.from.label}\n→ ${edge.to.label}\n× ${edge.weight}`);
  };
  scroller.onclick = (event) => {
    const edge = edgeAt(event);
    go({ vertex: edge?.from.id, callee: edge?.to.id });
  };
  sortMatrix();
}
