// Points have a `name`, an `x` and a `y`. `axes` has the titles `x` and `y`. `isTime` gives x a log
// scale and joins the points that no faster one beats, and `lowIsBest` puts low values at the top.
function showScatter(holder, points, axes) {
  if (!points.length) return holder.replaceChildren("Nothing to show.");
  const [width, left, right, top, bottom] = [holder.clientWidth, 44, 12, 28, 42];
  // On a narrow screen, many names need more height.
  const height = Math.round(Math.min(Math.max((5000 * points.length) / width, 460), 760));
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `12px ${getComputedStyle(holder).fontFamily}`;
  const along = axes.isTime ? Math.log10 : (value) => value;
  const x = scale(points.map((point) => along(point.x)), left, width - right);
  const ends = axes.lowIsBest ? [top, height - bottom] : [height - bottom, top];
  const y = scale(points.map((point) => point.y), ...ends);
  const text = (content, atX, atY, anchor) => shape("text", { x: atX, y: atY, "text-anchor": anchor }, content);
  const line = (kind, x1, y1, x2, y2) => shape("line", { class: kind, x1, y1, x2, y2 });
  const parts = [text(axes.y, 0, 14, "start"), text(axes.x, width / 2, height - 4, "middle")];
  for (const tick of (axes.isTime ? logTicks : ticks)(x)) {
    const at = x(along(tick));
    parts.push(line("grid", at, top, at, height - bottom), text(String(tick), at, height - bottom + 16, "middle"));
  }
  for (const tick of ticks(y)) {
    parts.push(line("grid", left, y(tick), width - right, y(tick)), text(String(tick), left - 6, y(tick) + 4, "end"));
  }

  const placed = points
    .map((p) => ({ name: p.name, given: p, x: x(along(p.x)), y: y(p.y) }))
    .sort((a, b) => a.y - b.y);
  if (axes.isTime) {
    const front = placed.filter((p) => !placed.some((other) => other.x < p.x && other.y < p.y));
    parts.push(shape("polyline", { class: "front", points: front.map((p) => `${p.x},${p.y}`).join(" ") }));
  }
  const taken = placed.map((p) => [p.x - 4, p.y - 4, p.x + 4, p.y + 4]);
  for (const p of placed) {
    const about = `${p.name}: ${fixed(p.given.y, 1)}, ${p.given.x.toPrecision(2)}${axes.isTime ? " s" : ""}`;
    parts.push(shape("circle", { cx: p.x, cy: p.y, r: 4 }, shape("title", {}, about)));
    const box = roomFor(p, ruler.measureText(p.name).width, taken, [left, top - 10, width, height - bottom]);
    if (!box) continue; // the point still has its title
    taken.push(box);
    const nearest = [Math.min(Math.max(p.x, box[0]), box[2]), Math.min(Math.max(p.y, box[1]), box[3])];
    parts.push(line("leader", p.x, p.y, ...nearest), text(p.name, (box[0] + box[2]) / 2, box[3] - 2, "middle"));
  }
  const frame = { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${axes.y} against ${axes.x}` };
  holder.replaceChildren(shape("svg", frame, ...parts));
}

function scale(values, from, to) {
  const margin = (Math.max(...values) - Math.min(...values) || 1) / 16;
  const [low, high] = [Math.min(...values) - margin, Math.max(...values) + margin];
  return Object.assign((value) => from + ((to - from) * (value - low)) / (high - low), { low, high });
}

function ticks({ low, high }) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 7));
  const step = power * [1, 2, 5, 10].find((size) => (high - low) / (size * power) <= 7);
  const all = Array.from({ length: 8 }, (_, at) => Number(((Math.ceil(low / step) + at) * step).toPrecision(12)));
  return all.filter((tick) => tick <= high);
}

function logTicks({ low, high }) {
  const powers = Array.from({ length: Math.ceil(high - low) + 1 }, (_, at) => Math.floor(low) + at);
  return powers
    .flatMap((power) => (high - low > 2.5 ? [1] : [1, 2, 5]).map((digit) => Number(`${digit}e${power}`)))
    .filter((tick) => low <= Math.log10(tick) && Math.log10(tick) <= high);
}

// The nearest free box for a point's name, as [left, top, right, bottom].
function roomFor(point, length, taken, frame) {
  const [across, up] = [length / 2 + 2, 6.5];
  const isFree = ([a, b, c, d]) =>
    a >= frame[0] && b >= frame[1] && c <= frame[2] && d <= frame[3] &&
    taken.every((box) => c < box[0] || a > box[2] || d < box[1] || b > box[3]);
  for (let gap = 6; gap < 150; gap += 6) {
    for (const twelfth of [0, 6, 9, 3, 11, 1, 7, 5, 10, 2, 8, 4]) {
      const angle = (twelfth * Math.PI) / 6;
      const [x, y] = [point.x + (gap + across) * Math.cos(angle), point.y + (gap + up) * Math.sin(angle)];
      const box = [x - across, y - up, x + across, y + up];
      if (isFree(box)) return box;
    }
  }
}
