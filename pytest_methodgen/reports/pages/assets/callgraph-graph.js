const camera = { x: 0, y: 0, zoom: 0 };
const MARGIN = 24;

function fitGraph() {
  const { clientWidth, clientHeight } = $("graph-canvas");
  const [[left, right], [top, bottom]] = ["x", "y"].map((axis) =>
    [-1, 1].map(
      (side) => side * graph.classes.reduce((most, one) => Math.max(most, side * one[axis] + one.radius), -Infinity),
    ),
  );
  const zoom = Math.min((clientWidth - 2 * MARGIN) / (right - left), (clientHeight - 2 * MARGIN) / (bottom - top), 40);
  Object.assign(camera, { x: (left + right) / 2, y: (top + bottom) / 2, zoom });
}

function onScreen({ x, y }) {
  return [(x - camera.x) * camera.zoom + camera.width / 2, (y - camera.y) * camera.zoom + camera.height / 2];
}

const vertexRadius = (vertex) =>
  Math.max(1, Math.min(camera.zoom, 14) * Math.min(0.38 + 0.13 * Math.sqrt(vertex.in.length + vertex.out.length), 1.8));

function drawGraph() {
  const { context, width, height, colours } = freshCanvas($("graph-canvas"));
  Object.assign(camera, { width, height });
  if (!camera.zoom) fitGraph();
  const chosen = selected();
  const neighbours = new Set(
    chosen ? [chosen, ...[...chosen.in, ...chosen.out].flatMap((edge) => [edge.from, edge.to])] : [],
  );
  const disc = (place, radius, colour, alpha) => {
    Object.assign(context, { fillStyle: colour, globalAlpha: alpha });
    context.beginPath();
    context.arc(...onScreen(place), radius, 0, 2 * Math.PI);
    context.fill();
  };
  const lines = (edges, colour, alpha, lineWidth) => {
    Object.assign(context, { strokeStyle: colour, globalAlpha: alpha, lineWidth });
    for (const edge of edges) {
      context.beginPath();
      context.moveTo(...onScreen(edge.from));
      context.lineTo(...onScreen(edge.to));
      context.stroke();
    }
  };
  for (const one of graph.classes) disc(one, one.radius * camera.zoom + 2, one.package.colour, 0.1);
  lines(graph.edges, colours.muted, Math.min(0.5, 7 / Math.sqrt(graph.edges.length)) * (chosen ? 0.5 : 1), 0.8);
  for (const vertex of graph.vertices)
    disc(vertex, vertexRadius(vertex), vertex.class.package.colour, chosen ? 0.35 : 0.95);
  if (chosen) {
    lines(chosen.in, colours.good, 0.9, 1.5);
    lines(chosen.out, colours.accent, 0.9, 1.5);
    disc(chosen, vertexRadius(chosen) + 4, colours.text, 1);
    for (const vertex of neighbours) disc(vertex, vertexRadius(vertex) + 1.5, vertex.class.package.colour, 1);
  }
  const methods = camera.zoom > 14 ? graph.byDegree : [];
  drawLabels(context, colours, [
    ...[...neighbours].map((vertex) => [vertex, vertex.brief, "12px", vertexRadius(vertex) + 12]),
    ...graph.bySize
      .filter((one) => one.radius * camera.zoom > 9)
      .map((one) => [one, one.name, "600 12px", camera.zoom > 14 ? -one.radius * camera.zoom - 10 : 0]),
    ...methods.map((vertex) => [vertex, vertex.name, "11px", vertexRadius(vertex) + 8]),
  ]);
}

/** In the order given, leaving out each that would cover an earlier one. */
function drawLabels(context, colours, labels) {
  const taken = [];
  Object.assign(context, {
    globalAlpha: 1,
    textAlign: "center",
    textBaseline: "middle",
    lineJoin: "round",
    lineWidth: 3,
    strokeStyle: colours.page,
    fillStyle: colours.text,
  });
  for (const [place, text, font, below] of labels) {
    const [x, centre] = onScreen(place);
    const y = centre + below;
    if (x < 0 || y < 0 || x > camera.width || y > camera.height) continue;
    context.font = `${font} system-ui, sans-serif`;
    const half = context.measureText(text).width / 2 + 4;
    if (taken.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 16)) continue;
    taken.push({ x, y, half });
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
  }
}

function vertexAt(event) {
  const distance = (vertex) =>
    Math.hypot(...onScreen(vertex).map((place, axis) => place - [event.offsetX, event.offsetY][axis])) -
    vertexRadius(vertex);
  return nearest(graph.vertices, distance, 5);
}

function reveal(vertex) {
  const [x, y] = onScreen(vertex);
  if (x < 0 || y < 0 || x > camera.width || y > camera.height) Object.assign(camera, { x: vertex.x, y: vertex.y });
}

function setUpGraph() {
  const canvas = $("graph-canvas");
  let dragged = 0;
  canvas.onpointerdown = () => {
    dragged = 0;
  };
  canvas.onpointermove = (event) => {
    showTip(event, !event.buttons && vertexAt(event)?.label);
    if (!event.buttons) return;
    dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
    camera.x -= event.movementX / camera.zoom;
    camera.y -= event.movementY / camera.zoom;
    redraw();
  };
  canvas.onclick = (event) => dragged < 4 && go({ vertex: vertexAt(event)?.id, callee: null });
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const zoom = Math.min(Math.max(camera.zoom * Math.exp(-event.deltaY / 400), 0.05), 120);
      camera.x += (event.offsetX - camera.width / 2) * (1 / camera.zoom - 1 / zoom);
      camera.y += (event.offsetY - camera.height / 2) * (1 / camera.zoom - 1 / zoom);
      camera.zoom = zoom;
      redraw();
    },
    { passive: false },
  );
  $("fit").onclick = () => {
    fitGraph();
    redraw();
  };
}
