// Turning the stored layers of a photo into what a pane of the viewer shows.

const MATCHED = [0, 0, 0];
const FALSE = [230, 110, 0];
const MISSED = [30, 144, 255];
const REACH = 0.0075; // Of the diagonal, as in the Berkeley benchmark.

const allPictures = once(() => dataIn(document.getElementById("pictures")));
const decoded = new Map();

function imageOf(layer) {
  if (!decoded.has(layer.picture)) {
    const image = element("img", { src: `data:image/webp;base64,${allPictures()[layer.picture]}` });
    decoded.set(layer.picture, image.decode().then(() => image));
  }
  return decoded.get(layer.picture);
}

// A layer of numbers, one for each pixel.
function valuesOf(layer) {
  return (layer.values ??= imageOf(layer).then((image) => {
    const { width, height } = image;
    const context = element("canvas", { width, height }).getContext("2d");
    context.drawImage(image, 0, 0);
    const { data } = context.getImageData(0, 0, width, height);
    const values = new Uint8Array(width * height);
    for (let pixel = 0; pixel < values.length; pixel++) values[pixel] = data[4 * pixel];
    return values;
  }));
}

function layerOf(photo, cell, title) {
  const titled = photo.layers.filter((layer) => layer.title === title);
  return titled.find((layer) => layer.cell === cell) ?? titled.find((layer) => !layer.cell);
}

function reachOf({ width, height }) {
  return Math.max(2, Math.round(REACH * Math.hypot(width, height)));
}

// Each pixel that is within reach of one whose value is at least `least`.
function near(values, least, { width, height }) {
  const reach = reachOf({ width, height });
  const marks = new Uint8Array(values.length);
  for (let pixel = 0; pixel < values.length; pixel++) {
    if (values[pixel] < least) continue;
    const x = pixel % width;
    const y = (pixel - x) / width;
    for (let row = Math.max(y - reach, 0); row <= Math.min(y + reach, height - 1); row++) {
      const half = Math.floor(Math.sqrt(reach ** 2 - (row - y) ** 2));
      marks.fill(1, row * width + Math.max(x - half, 0), row * width + Math.min(x + half + 1, width));
    }
  }
  return marks;
}

// Lines over white, or over the faded photo. `inkOf` gives a pixel's colour and opacity.
async function paintLines(canvas, backdrop, inkOf) {
  const context = canvas.getContext("2d", { willReadFrequently: true });
  const photo = backdrop && (await imageOf(backdrop));
  context.fillStyle = "#fff";
  context.fillRect(0, 0, canvas.width, canvas.height);
  if (photo) {
    context.globalAlpha = 0.4;
    context.drawImage(photo, 0, 0, canvas.width, canvas.height);
    context.globalAlpha = 1;
  }
  const pixels = context.getImageData(0, 0, canvas.width, canvas.height);
  for (let pixel = 0; pixel < canvas.width * canvas.height; pixel++) {
    const ink = inkOf(pixel);
    if (!ink) continue;
    const opacity = ink[3] ?? 1;
    for (let c = 0; c < 3; c++) pixels.data[4 * pixel + c] += opacity * (ink[c] - pixels.data[4 * pixel + c]);
  }
  context.putImageData(pixels, 0, 0);
}

async function paintErrors(canvas, backdrop, found, level, truth) {
  const nearTruth = near(truth, 1, canvas);
  const nearFound = near(found, level, canvas);
  const counts = { matched: 0, false: 0, missed: 0 };
  await paintLines(canvas, backdrop, (pixel) => {
    if (found[pixel] >= level) {
      counts[nearTruth[pixel] ? "matched" : "false"]++;
      return nearTruth[pixel] ? MATCHED : FALSE;
    }
    if (!truth[pixel] || nearFound[pixel]) return null;
    counts.missed++;
    return [...MISSED, Math.sqrt(truth[pixel] / 255)];
  });
  const count = (kind) => `${counts[kind].toLocaleString("en")} ${kind}`;
  return `${count("matched")} in black, ${count("false")} in orange and ${count("missed")} in blue, within ${reachOf(canvas)} pixels`;
}

// Paint one view of a cell, and give the words that go with it. `step` is the slider's.
async function paint(canvas, photo, cell, { view, step, overPhoto }) {
  const lines = layerOf(photo, cell, "Lines");
  const truth = layerOf(photo, cell, "True lines");
  const stored = layerOf(photo, cell, view);
  const context = canvas.getContext("2d", { willReadFrequently: true });
  if (stored) {
    context.drawImage(await imageOf(stored), 0, 0, canvas.width, canvas.height);
    return stored.note;
  }
  if (!lines || !(view === "Result" || (view === "Errors" && truth))) {
    context.clearRect(0, 0, canvas.width, canvas.height);
    return "This cell has no such picture.";
  }
  const found = await valuesOf(lines);
  const backdrop = overPhoto && layerOf(photo, cell, "Photo");
  const level = lines.thresholds.length ? (lines.thresholds.length + 1) / 2 + step : 1;
  const words = lines.thresholds.length ? [`threshold ${rounded(lines.thresholds[level - 1])}`] : [];
  if (lines.note && step === 0) words.push(lines.note);
  if (view === "Errors") words.push(await paintErrors(canvas, backdrop, found, level, await valuesOf(truth)));
  else await paintLines(canvas, backdrop, (pixel) => found[pixel] >= level && MATCHED);
  return words.join("; ");
}

