// Points have a `name`, `seconds` and a `value`. `lowIsBest` puts low values at the top.
function scatter(points, title, lowIsBest, width) {
  const [height, left, right, top, bottom] = [440, 44, 12, 28, 42];
  const scale = (values, from, to, margin) => {
    const [low, high] = [Math.min(...values) - margin, Math.max(...values) + margin];
    return Object.assign((value) => from + ((to - from) * (value - low)) / (high - low), { low, high });
  };
  const values = points.map((point) => point.value);
  const spread = Math.max(Math.max(...values) - Math.min(...values), 1);
  const x = scale(points.map((point) => Math.log10(point.seconds)), left, width - right, 0.35);
  const ends = lowIsBest ? [top, height - bottom] : [height - bottom, top];
  const y = scale(values, ...ends, spread / 20);
  const text = (content, atX, atY, anchor) => shape("text", { x: atX, y: atY, "text-anchor": anchor }, content);
  const parts = [text(title, 0, 14, "start"), text("seconds a run", width / 2, height - 4, "middle")];

  for (let power = Math.floor(x.low); power <= x.high; power++) {
    for (const tick of x.high - x.low > 2.5 ? [1] : [1, 2, 5]) {
      const at = x(power + Math.log10(tick));
      if (at < left || at > width - right) continue;
      parts.push(shape("line", { class: "grid", x1: at, x2: at, y1: top, y2: height - bottom }));
      parts.push(text(String(Number(`${tick}e${power}`)), at, height - bottom + 16, "middle"));
    }
  }
  const step = [0.2, 0.5, 1, 2, 5, 10, 20].find((size) => spread / size <= 7) ?? 50;
  for (let tick = Math.ceil(y.low / step); tick * step <= y.high; tick++) {
    const at = y(tick * step);
    parts.push(shape("line", { class: "grid", x1: left, x2: width - right, y1: at, y2: at }));
    parts.push(text(String(Number((tick * step).toFixed(1))), left - 6, at + 4, "end"));
  }

  const placed = points.map((p) => ({ ...p, x: x(Math.log10(p.seconds)), y: y(p.value) }));
  const front = placed
    .filter((p) => !placed.some((other) => other.x < p.x && other.y < p.y))
    .sort((a, b) => a.x - b.x);
  parts.push(shape("polyline", { class: "front", points: front.map((p) => `${p.x},${p.y}`).join(" ") }));
  const taken = placed.map((p) => [p.x - 4, p.y - 4, p.x + 4, p.y + 4]);
  const isFree = ([a, b, c, d]) =>
    a >= left && c <= width && taken.every((box) => c < box[0] || a > box[2] || d < box[1] || b > box[3]);
  for (const p of new Set([...front, ...placed])) {
    const about = `${p.name}: ${p.value.toFixed(1)}, ${p.seconds.toPrecision(2)} s`;
    parts.push(shape("circle", { cx: p.x, cy: p.y, r: 4 }, shape("title", {}, about)));
    const length = 6.6 * p.name.length;
    const offsets = [0, -9, 9].flatMap((dy) => [[6, dy], [-6 - length, dy]]);
    const box = [...offsets, [-length / 2, -12], [-length / 2, 12]]
      .map(([dx, dy]) => [p.x + dx, p.y + dy - 6, p.x + dx + length, p.y + dy + 6])
      .find(isFree);
    if (!box) continue; // the tables have its numbers, and the point its name
    taken.push(box);
    parts.push(text(p.name, (box[0] + box[2]) / 2, box[3] - 2, "middle"));
  }
  const label = `${title} against time. No faster model beats ${front.map((p) => p.name).join(", ")}.`;
  return shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, ...parts);
}
