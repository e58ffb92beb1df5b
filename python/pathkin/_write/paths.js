// The paths: unpacking them, finding the one under the pointer, and drawing them all.
// A box is [left, bottom, right, top]. A view is a box with its size in pixels.

const element = (id) => document.getElementById(id);

function bytesOf(id) {
  const text = atob(element(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes.buffer;
}

function unpack(id) {
  return new Response(new Response(bytesOf(id)).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

function unpackPaths({ lengths, labels }) {
  const starts = new Float64Array(bytesOf("starts"));
  const offsets = new Float32Array(bytesOf("offsets"));
  const all = Float64Array.from(offsets);
  let end = 0;
  return lengths.map((length, row) => {
    const xy = all.subarray(end, (end += 2 * length));
    const box = [Infinity, Infinity, -Infinity, -Infinity];
    for (let i = 0; i < xy.length; i++) {
      const axis = i % 2;
      xy[i] += starts[2 * row + axis];
      box[axis] = Math.min(box[axis], xy[i]);
      box[axis + 2] = Math.max(box[axis + 2], xy[i]);
    }
    return { row, label: labels[row], xy, box };
  });
}

const overlap = (a, b) => a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3];
const quantile = (values, share) => Float64Array.from(values).sort()[Math.round(share * (values.length - 1))];

// The box that holds these paths, but for a share of them on each side.
function boxAround(paths, share = 0) {
  return [0, 1, 2, 3].map((side) => quantile(paths.map((path) => path.box[side]), side < 2 ? share : 1 - share));
}

// Those that are not far off from the others.
function bulkOf(paths) {
  const middle = (path, axis) => (path.box[axis] + path.box[axis + 2]) / 2;
  const [x, y] = [0, 1].map((axis) => quantile(paths.map((path) => middle(path, axis)), 0.5));
  const reach = ({ box }) => Math.max(x - box[0], y - box[1], box[2] - x, box[3] - y);
  const usual = quantile(paths.map(reach), 0.5);
  return paths.filter((path) => reach(path) <= 4 * usual);
}

function inPixels({ xy }, { box, perX, perY }) {
  const points = [];
  for (let i = 0; i < xy.length; i += 2) points.push([(xy[i] - box[0]) * perX, (box[3] - xy[i + 1]) * perY]);
  return points;
}

// The path that comes nearest to a place, if any is within `pixels`.
function nearest(paths, [x, y], { perX, perY }, pixels) {
  const around = [x - pixels / perX, y - pixels / perY, x + pixels / perX, y + pixels / perY];
  let [found, least] = [null, pixels ** 2];
  for (const path of paths) {
    if (!overlap(path.box, around)) continue;
    const { xy } = path;
    let ax = (xy[0] - x) * perX, ay = (xy[1] - y) * perY;
    for (let i = 0; i < xy.length; i += 2) {
      const dx = (xy[i] - x) * perX - ax, dy = (xy[i + 1] - y) * perY - ay;
      const along = Math.max(0, Math.min(1, -(ax * dx + ay * dy) / (dx * dx + dy * dy) || 0));
      const squared = (ax + along * dx) ** 2 + (ay + along * dy) ** 2;
      if (squared < least) { found = path; least = squared; }
      ax += dx;
      ay += dy;
    }
  }
  return found;
}

// Draws layers of thin lines, and gives the address of the image, or null once it is not wanted.
// As shapes, so many lines would stall the browser or need WebGL. It pauses to let input through.
async function paint(layers, view, isWanted) {
  const { box, perX, perY, width, height } = view;
  const canvas = document.createElement("canvas");
  const density = Math.min(devicePixelRatio, 2);
  [canvas.width, canvas.height] = [width * density, height * density];
  // Drawn at once and not queued for a graphics card, so that the pauses are where the work is.
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  pen.scale(density, density);
  let paused = performance.now();
  for (const { paths, colorOf, strength } of layers) {
    const inView = paths.filter((path) => overlap(path.box, box));
    pen.globalAlpha = strength * Math.max(0.1, Math.min(0.7, 10 / Math.sqrt(inView.length)));
    // A line of one pixel is drawn many times as fast as a wider one.
    pen.lineWidth = inView.length > 500 ? 1 / density : 1.2;
    for (const path of inView) {
      const { xy } = path;
      let x = (xy[0] - box[0]) * perX, y = (box[3] - xy[1]) * perY, isDot = true;
      pen.strokeStyle = colorOf(path.label);
      pen.beginPath();
      pen.moveTo(x, y);
      for (let i = 2; i < xy.length; i += 2) {
        const nextX = (xy[i] - box[0]) * perX, nextY = (box[3] - xy[i + 1]) * perY;
        if (Math.abs(nextX - x) + Math.abs(nextY - y) < 1.5) continue;
        pen.lineTo((x = nextX), (y = nextY));
        isDot = false;
      }
      if (isDot) pen.rect(x - 0.5, y - 0.5, 1, 1);
      pen.stroke();
      if (performance.now() - paused > 25) {
        pen.getImageData(0, 0, 1, 1);
        await new Promise((resume) => setTimeout(resume));
        if (!isWanted()) return null;
        paused = performance.now();
      }
    }
  }
  return canvas.toDataURL();
}
