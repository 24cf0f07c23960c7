// The plan from above, and a room's carved bodies.

const style = getComputedStyle(document.documentElement);
const colour = (name) => style.getPropertyValue(`--${name}`);
const colourOf = (person) => colour(person.outcome ?? "watching");
const labelOf = (person) => person.person ?? (person.outcome ? person.reason : `${person.height.toFixed(2)} m`);

// A cleared context that draws in CSS pixels, sharp on any screen.
function begin(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "13px system-ui, sans-serif", textAlign: "center", lineJoin: "round", lineCap: "round" });
  return { pen, width, height };
}

function line(pen, points, stroke, lineWidth = 1) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  Object.assign(pen, { strokeStyle: stroke, lineWidth });
  pen.stroke();
}

function write(pen, text, [x, y], fill) {
  const half = pen.measureText(text).width / 2;
  pen.fillStyle = fill;
  pen.fillText(text, Math.max(half, Math.min(x, pen.canvas.clientWidth - half)), Math.max(y, 12));
}

function bounds(points) {
  const along = (axis) => points.map((point) => point[axis]);
  return [0, 1].map((axis) => [Math.min(...along(axis)), Math.max(...along(axis))]);
}

function drawFloor(pen, to, zone, [[left, right], [near, far]]) {
  for (let x = Math.ceil(left); x <= right; x++) line(pen, [to([x, near]), to([x, far])], colour("line"));
  for (let y = Math.ceil(near); y <= far; y++) line(pen, [to([left, y]), to([right, y])], colour("line"));
  line(pen, [...zone, zone[0]].map(to), colour("zone"));
  pen.fillStyle = `${colour("zone")}18`;
  pen.fill();
}

export function drawPlan(canvas, scene) {
  const { pen, width, height } = begin(canvas);
  if (!scene) return;
  const [[left, right], [near, far]] = bounds([...scene.zone, ...scene.cameras.map((camera) => camera.at)]);
  const depth = scene.kind === "corridor" ? 3 : far - near;
  const scale = Math.min((width - 56) / (right - left), (height - 56) / depth);
  const [midX, midY] = [(left + right) / 2, (near + far) / 2];
  const to = ([x, y]) => [width / 2 + (x - midX) * scale, height / 2 - (y - midY) * scale];
  const span = (middle, pixels) => [middle - pixels / 2 / scale, middle + pixels / 2 / scale];
  drawFloor(pen, to, scene.zone, [span(midX, width), span(midY, height)]);
  for (const { label, metres } of scene.marks) {
    const arc = Array.from({ length: 13 }, (_, n) => (n - 6) / 12).map((a) => to([metres * Math.cos(a), metres * Math.sin(a)]));
    pen.setLineDash([4, 5]);
    line(pen, arc, colour("faint"));
    pen.setLineDash([]);
    write(pen, `${label} ${metres} m`, [arc[0][0], arc[0][1] + 20], colour("faint"));
  }
  for (const { name, at, heading } of scene.cameras) {
    const [x, y] = to(at);
    const tip = (turn) => [x + 18 * Math.cos(heading + turn), y - 18 * Math.sin(heading + turn)];
    line(pen, [[x, y], tip(0.5), tip(-0.5), [x, y]], colour("text"), 1.5);
    write(pen, name, [x, y + (Math.sin(heading) > 0.1 ? 17 : -12)], colour("faint"));
  }
  for (const person of scene.people) {
    const [x, y] = to(person.path.at(-1));
    line(pen, person.path.map(to), colourOf(person), 2);
    line(pen, [[x, y], [x, y + 0.01]], colourOf(person), 14);
    write(pen, labelOf(person), [x, y - 14], colourOf(person));
  }
}

// The voxels with an open side, each with the direction in which it is open.
function skin({ corner, size, cells }) {
  const bytes = Uint8Array.from(atob(cells), (letter) => letter.charCodeAt(0));
  const strides = [1 << 20, 1 << 10, 1];
  const filled = new Set();
  for (let n = 0; n < bytes.length; n += 3) filled.add((bytes[n] << 20) + (bytes[n + 1] << 10) + bytes[n + 2]);
  const open = (key) => (filled.has(key) ? 0 : 1);
  return [...filled]
    .filter((key) => strides.some((stride) => open(key + stride) || open(key - stride)))
    .map((key) => ({
      at: strides.map((stride, axis) => corner[axis] + (Math.floor(key / stride) & 1023) * size),
      normal: strides.map((s) => open(key + s) - open(key - s) + (open(key + 2 * s) - open(key - 2 * s)) / 2),
    }));
}

export function drawBodies(canvas, scene, turn) {
  const { pen, width, height } = begin(canvas);
  const people = scene.people.filter((person) => person.voxels);
  const floor = bounds(scene.zone);
  // It frames the people, or the zone when there are none.
  const framed = people.length ? bounds(people.map((person) => person.path.at(-1))) : floor;
  const [midX, midY] = framed.map(([low, high]) => (low + high) / 2);
  const scale = Math.min(height / 2.6, width / (Math.hypot(...framed.map(([low, high]) => high - low)) + 1.5));
  const [cos, sin, tilt] = [Math.cos(turn), Math.sin(turn), 0.3];
  const across = (x, y) => x * cos - y * sin;
  const away = (x, y) => x * sin + y * cos;
  const to = ([x, y, z = 0]) => [
    width / 2 + across(x - midX, y - midY) * scale,
    height / 2 + (0.9 - z * Math.cos(tilt) - away(x - midX, y - midY) * Math.sin(tilt)) * scale,
  ];
  drawFloor(pen, to, scene.zone, floor);
  const cubes = people.flatMap((person) => {
    const tint = colourOf(person).match(/\w\w/g).map((hex) => parseInt(hex, 16));
    line(pen, person.path.map(to), colourOf(person), 1.5);
    return skin(person.voxels).map(({ at, normal: [x, y, z] }) => {
      const lit = (0.5 * z - 0.5 * across(x, y) - 0.7 * away(x, y)) / (Math.hypot(x, y, z) || 1);
      const fill = `rgb(${tint.map((part) => Math.round(part * (0.6 + 0.4 * lit)))})`;
      return { at, fill, side: person.voxels.size * scale * 1.3, depth: away(...at) - at[2] * tilt };
    });
  });
  for (const { at, fill, side } of cubes.sort((a, b) => b.depth - a.depth)) {
    const [x, y] = to(at);
    pen.fillStyle = fill;
    pen.fillRect(x - side / 2, y - side / 2, side, side);
  }
  for (const person of people) {
    const [x, y] = to([...person.path.at(-1), person.height]);
    write(pen, labelOf(person), [x, y - 12], colourOf(person));
  }
}
