// The map and the list beside it. Plotly pans, zooms and draws the bold lines.
// The user's text goes only into `textContent`, and never to Plotly, which would read it as markup.

const [about, columns] = await Promise.all([unpack("about"), unpack("columns")]);
const { noun, order, palette, metresADegree, isSeries } = about;
const paths = unpackPaths(about);
const map = element("map");
const [STRAY, MINOR, LISTED_AT_ONCE, MOST_BOLD] = ["#999999", "#8FA6BD", 200, 60];
const strayName = noun === "route" ? "One-off" : "Noise";
const ranks = new Map(order.map((label, rank) => [label, rank]));
const picked = new Set();
const layout = {
  margin: { l: 0, r: 0, t: 0, b: 0 }, dragmode: "pan", hovermode: false, showlegend: false,
  plot_bgcolor: "#FBFBF9", font: { family: "system-ui, sans-serif", size: 11, color: "#777" },
  xaxis: axis(), yaxis: { ...axis(), scaleanchor: isSeries ? false : "x" },
};
let [bold, hoverable, layers] = [[], [], []];
let [picture, drawn, drawing, pressedAt] = [[], null, 0, null];

function axis() {
  const grid = { gridcolor: "#00000010", zeroline: false, automargin: false };
  return { visible: !metresADegree, ticklabelposition: "inside", ...grid };
}

const nameOf = (label) => (label < 0 ? strayName : `${noun[0].toUpperCase()}${noun.slice(1)} ${label}`);
const colorOf = (label) => palette[ranks.get(label) % palette.length];
const medoidOf = (label) => paths[about.medoids[label]];
const latitude = (y) => Math.atan(Math.sinh((y * Math.PI) / 180));
const factsOf = (table, row, mark) => table.filter(([, cells]) => cells[row]).map(([name, cells]) => name + mark + cells[row]);

function view() {
  const [[left, right], [bottom, top]] = [layout.xaxis.range, layout.yaxis.range];
  const [width, height] = [map.clientWidth || 1, map.clientHeight || 1];
  return { box: [left, bottom, right, top], width, height, perX: width / (right - left), perY: height / (top - bottom) };
}

// Looks at the bold lines and most of their members.
function fit() {
  const leaders = picked.size ? bold : bulkOf(bold.length ? bold : paths);
  const labels = new Set(leaders.map((path) => path.label));
  const members = bold.length ? paths.filter((path) => labels.has(path.label)) : leaders;
  const box = members.length ? boxAround([{ box: boxAround(members, 0.02) }, ...leaders]) : [0, 0, 1, 1];
  const pixels = [map.clientWidth || 1, map.clientHeight || 1];
  const units = pixels.map((size, axis) => (box[axis + 2] - box[axis]) / size);
  [layout.xaxis.range, layout.yaxis.range] = pixels.map((size, axis) => {
    const half = 0.58 * size * (isSeries ? units[axis] : Math.max(...units)) || size / 1e5;
    return [-half, half].map((side) => side + (box[axis] + box[axis + 2]) / 2);
  });
}

function boldTraces() {
  const { box, perX, perY } = view();
  const traces = [...bold].reverse().map((path) => {
    const [x, y] = [0, 1].map((axis) => path.xy.filter((_, i) => i % 2 === axis));
    const [color, points] = [colorOf(path.label), inPixels(path, { box, perX, perY })];
    // The last step alone may be jitter, so the heading comes from a longer stretch.
    const end = points.at(-1);
    const fromEnd = points.map(([px, py]) => Math.hypot(px - end[0], py - end[1]));
    const farthest = fromEnd.reduce((a, b) => Math.max(a, b));
    const behind = points[fromEnd.findLastIndex((each) => each >= 0.05 * farthest)];
    const angle = (Math.atan2(end[0] - behind[0], behind[1] - end[1]) * 180) / Math.PI;
    const marker = { color, angle, opacity: 1, symbol: ["circle", "arrow"], size: [9, 19], line: { color: "white", width: 1 } };
    return [
      { x, y, mode: "lines", line: { color: "white", width: 5.5 } },
      { x, y, mode: "lines", line: { color, width: 3.2 } },
      { x: [x[0], x.at(-1)], y: [y[0], y.at(-1)], mode: "markers", marker },
    ];
  });
  return [...traces.flatMap((each) => each.slice(0, 2)), ...traces.map((each) => each[2])];
}

// Each name goes on its line, in view, and as near to the middle as the other names allow.
function names(now) {
  const taken = [];
  return bold.flatMap((path) => {
    const points = inPixels(path, now);
    const places = points.slice(1).flatMap(([x, y], i) => {
      const [fromX, fromY] = points[i];
      const steps = Math.min(200, Math.ceil(Math.hypot(x - fromX, y - fromY) / 8));
      return Array.from({ length: steps }, (_, step) => [fromX + ((x - fromX) * step) / steps, fromY + ((y - fromY) * step) / steps]);
    }).concat([points.at(-1)]).filter(([x, y]) => x > 12 && y > 12 && x < now.width - 12 && y < now.height - 12);
    if (!places.length) return [];
    const room = ([x, y]) => Math.min(40, ...taken.map((other) => Math.hypot(x - other[0], y - other[1])));
    const scores = places.map((place, i) => room(place) - Math.abs(i / places.length - 0.5));
    const [x, y] = places[scores.indexOf(scores.reduce((a, b) => Math.max(a, b)))];
    taken.push([x, y]);
    const color = colorOf(path.label);
    // A badge would hide a short line, so it goes above one.
    const look = { showarrow: false, bgcolor: "white", bordercolor: color, borderwidth: 1.5, borderpad: 2, yshift: places.length < 10 ? 18 : 0 };
    return { x: now.box[0] + x / now.perX, y: now.box[3] - y / now.perY, text: `<b>${path.label}</b>`, font: { color: "#222" }, ...look };
  });
}

function image(source, [left, bottom, right, top], opacity = 1) {
  const place = { xref: "x", yref: "y", x: left, y: top, sizex: right - left, sizey: top - bottom };
  return { source, opacity, sizing: "stretch", layer: "below", ...place };
}

function streetTiles({ box, perX }) {
  if (!element("streets").checked) return [];
  const zoom = Math.max(0, Math.min(19, Math.round(Math.log2((360 * perX) / 256))));
  const [count, side, tiles] = [2 ** zoom, 360 / 2 ** zoom, []];
  const [first, last] = [Math.max(box[0], -720), Math.min(box[2], 720)].map((x) => Math.floor((x + 180) / side));
  for (let y = Math.max(0, Math.floor((180 - box[3]) / side)); y < count && 180 - y * side > box[1]; y++) {
    for (let x = first; x <= last; x++) {
      const source = about.tiles.replace("{z}", zoom).replace("{x}", ((x % count) + count) % count).replace("{y}", y);
      tiles.push(image(source, [x * side - 180, 180 - (y + 1) * side, (x + 1) * side - 180, 180 - y * side], 0.5));
    }
  }
  return tiles;
}

function drawScale({ box, perX }) {
  const unitsAPixel = (metresADegree ? metresADegree * Math.cos(latitude((box[1] + box[3]) / 2)) : 1) / perX;
  const power = 10 ** Math.floor(Math.log10(140 * unitsAPixel));
  const length = power * ([5, 2].find((each) => each * power <= 140 * unitsAPixel) ?? 1);
  const [value, unit] = !metresADegree ? [length, ""] : length < 1000 ? [length, " m"] : [length / 1000, " km"];
  element("scale").textContent = Number(value.toPrecision(1)) + unit;
  element("scale").style.width = `${length / unitsAPixel}px`;
}

// Plotly moves the last picture with the view, until the one for the new view is ready.
async function redraw() {
  const now = view();
  if (JSON.stringify(now) === drawn) return;
  drawn = JSON.stringify(now);
  const turn = ++drawing;
  map.ariaBusy = "true";
  drawScale(now);
  const source = await paint(layers, now, () => turn === drawing);
  if (turn !== drawing) return;
  picture = [image(source, now.box)];
  await Plotly.relayout(map, { images: [...streetTiles(now), ...picture], annotations: names(now) });
  if (turn === drawing) map.ariaBusy = "false";
}

// A change to the plot would disturb a drag or a zoom that is under way.
function stopDrawing() {
  [drawn, drawing, map.ariaBusy] = [null, drawing + 1, "true"];
  point(null);
}

async function update({ refit }) {
  const leading = picked.size ? [...picked] : order.slice(0, palette.length);
  const isLeading = new Set(leading);
  bold = leading.slice(0, MOST_BOLD).map(medoidOf).filter(Boolean);
  const strays = element("strays").checked ? paths.filter((path) => path.label < 0) : [];
  const minor = paths.filter((path) => path.label >= 0 && !isLeading.has(path.label));
  const members = paths.filter((path) => isLeading.has(path.label));
  // What is not picked stays as a faint ground, which shows where the rest is.
  layers = picked.size
    ? [{ paths: strays.concat(minor), colorOf: () => "#CCCCCC", strength: 0.5 }]
    : [{ paths: strays, colorOf: () => STRAY, strength: order.length ? 0.45 : 1 }, { paths: minor, colorOf: () => MINOR, strength: 0.6 }];
  layers.push({ paths: members, colorOf, strength: 0.65 });
  hoverable = picked.size ? members : members.concat(minor, strays);
  for (const box of element("groups").querySelectorAll("input")) {
    box.checked = picked.has(+box.value);
    box.nextSibling.style.background = box.checked || ranks.get(+box.value) < palette.length ? colorOf(+box.value) : MINOR;
  }
  element("all").disabled = !picked.size;
  stopDrawing();
  if (refit) fit();
  Object.assign(layout, { images: [...streetTiles(view()), ...picture], annotations: names(view()) });
  const home = { name: "Fit the view", icon: Plotly.Icons.home, click: () => update({ refit: true }) };
  const config = { scrollZoom: true, responsive: true, doubleClick: false, showTips: false, displaylogo: false, displayModeBar: true };
  await Plotly.react(map, boldTraces(), layout, { ...config, modeBarButtons: [["zoomIn2d", "zoomOut2d", home]] });
  redraw();
}

function toggle(label, { refit }) {
  if (!picked.delete(label)) picked.add(label);
  update({ refit });
}

function listMore() {
  const groups = element("groups");
  for (const label of order.slice(groups.children.length, groups.children.length + LISTED_AT_ONCE)) {
    const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
    const row = make("label", { className: "group", onmouseenter: () => point(medoidOf(label)), onmouseleave: () => point(null) });
    const box = make("input", { type: "checkbox", value: label, onchange: () => toggle(label, { refit: true }) });
    const facts = make("small", { textContent: factsOf(about.summary, label, "\u00A0").join(" · ") });
    row.append(box, make("i"), make("b", { textContent: nameOf(label) }), facts);
    groups.append(row);
  }
  element("more").hidden = groups.children.length === order.length;
  return update({ refit: !layout.xaxis.range });
}

// Highlights a path, and at a place in pixels says what it is.
function point(path, at) {
  const points = path ? inPixels(path, view()) : [];
  for (const line of element("highlight").children) line.setAttribute("points", [...points, ...points.slice(-1)].join(" "));
  const tip = element("tip");
  tip.hidden = !(path && at);
  if (tip.hidden) return;
  const role = path === medoidOf(path.label) ? ", its most typical path" : "";
  tip.textContent = [nameOf(path.label) + role, ...factsOf(columns, path.row, ": ")].join("\n");
  tip.style.left = tip.style.top = 0;
  const [left, top] = [[map.clientWidth, tip.offsetWidth], [map.clientHeight, tip.offsetHeight]].map(
    ([room, size], axis) => Math.max(0, at[axis] + 14 + size < room ? at[axis] + 14 : at[axis] - 14 - size));
  Object.assign(tip.style, { left: `${left}px`, top: `${top}px` });
}

function under(event) {
  const [now, { left, top }] = [view(), map.getBoundingClientRect()];
  const at = [event.clientX - left, event.clientY - top];
  const place = [now.box[0] + at[0] / now.perX, now.box[3] - at[1] / now.perY];
  return { at, place, path: nearest(bold, place, now, 3) ?? nearest(hoverable, place, now, 7) };
}

map.addEventListener("mousemove", (event) => {
  if (event.buttons) return;
  const { at, place: [x, y], path } = under(event);
  const degrees = [x - 360 * Math.round(x / 360), (latitude(y) * 180) / Math.PI].map((each) => each.toFixed(5));
  element("position").textContent = metresADegree ? `lon ${degrees[0]}, lat ${degrees[1]}` : "";
  point(path, at);
});
map.addEventListener("mouseleave", () => point(null));
map.addEventListener("pointerdown", (event) => {
  pressedAt = event.target.closest(".modebar") ? null : [event.clientX, event.clientY];
});
addEventListener("pointerup", (event) => {
  const isClick = pressedAt && Math.hypot(event.clientX - pressedAt[0], event.clientY - pressedAt[1]) < 4;
  pressedAt = null;
  const label = isClick ? under(event).path?.label : undefined;
  // After Plotly has ended its own handling of the press.
  if (label >= 0) setTimeout(() => toggle(label, { refit: false }));
});
element("all").onclick = () => {
  picked.clear();
  update({ refit: true });
};
element("more").onclick = listMore;
element("strays").onchange = () => update({ refit: false });
element("streets").onchange = ({ target }) => {
  const isServed = location.protocol.startsWith("http");
  const caveat = isServed ? "" : ", who may refuse a page that is not opened from a web server";
  element("credit").textContent = target.checked && about.credit ? about.credit + caveat : "";
  update({ refit: false });
};

const count = (number) => number.toLocaleString("en");
const sampled = paths.length < about.total ? ` Of ${count(about.total)} paths, ${count(paths.length)} are drawn.` : "";
const advice = `A bold line is the most typical path of a ${noun}, from its dot to its arrow. Pick ${noun}s to see their paths.`;
element("hint").textContent = (order.length ? advice : `No ${noun} was found.`) + sampled;
element("strays").nextElementSibling.textContent = `${strayName} (${count(about.strays)})`;
element("strays-switch").hidden = !about.strays;
element("streets-switch").hidden = !metresADegree;
element("scale").hidden = isSeries;
await listMore();
map.on("plotly_relayouting", stopDrawing);
map.on("plotly_relayout", redraw);
