// The viewer: one photo, its truth and any two leading cells, and the ways to choose them.

const UNLISTED = ["Photo", "Truth", "Lines", "True lines"];

function selectOf(name, labels, value = 0) {
  const select = element("select", { name, ariaLabel: name }, ...labels.map((label, index) => new Option(label, index)));
  select.value = value;
  return select;
}

function paneOf(title) {
  const canvas = element("canvas");
  const frame = element("div", { className: "window", tabIndex: 0 }, canvas);
  const words = element("span", { className: "quiet" });
  const isChoice = typeof title !== "string";
  // A narrow screen cuts a choice's name short, and so shows it again below.
  const name = element("b", { className: isChoice ? "if-narrow" : "" }, isChoice ? "" : `${title} `);
  const caption = element("figcaption", {}, name, words);
  return { canvas, frame, words, name, figure: element("figure", {}, ...(isChoice ? [title] : []), frame, caption) };
}

async function drawViewer(holder, { cells, photos, scores }) {
  const layers = photos.flatMap((photo) => photo.layers);
  const titles = new Set(layers.map((layer) => layer.title));
  const views = [...new Set(["Result", ...(titles.has("True lines") ? ["Errors"] : []), ...titles])].filter((each) => !UNLISTED.includes(each));
  const steps = (Math.max(...layers.map((layer) => layer.thresholds.length)) - 1) / 2;

  const photoChoice = selectOf("photo", photos.map((photo) => photo.name));
  const viewChoice = selectOf("view", views);
  const cellChoices = cells.slice(0, 2).map((_, index) => selectOf(["first cell", "second cell"][index], cells, index));
  const slider = element("input", { type: "range", name: "threshold", min: -steps, max: steps, value: 0 });
  const multiple = element("output");
  const overPhoto = element("input", { type: "checkbox", name: "over the photo", checked: true });

  const shared = ["Photo", "Truth"].filter((title) => titles.has(title)).map((title) => ({ title, ...paneOf(title) }));
  const compared = cellChoices.map((choice) => ({ choice, ...paneOf(choice) }));
  const panes = [...shared, ...compared];
  if (shared.length === 1 && compared.length === 2) compared[0].figure.style.gridColumn = 1;
  const stage = element("div", { className: "stage" }, ...panes.map((pane) => pane.figure));
  const button = (label, onclick, ariaLabel = null) => element("button", { onclick, ariaLabel }, label);
  const controls = element(
    "div",
    { className: "controls" },
    element("label", {}, "Photo", photoChoice),
    element("label", {}, "Show", viewChoice),
    element("label", { hidden: steps <= 0 }, "Threshold", slider, multiple),
    element("label", { hidden: !titles.has("Lines") || !titles.has("Photo") }, overPhoto, "Lines over the photo"),
    element(
      "span",
      { className: "group" },
      button("−", () => zoom.by(1 / 1.5), "Zoom out"),
      button("+", () => zoom.by(1.5), "Zoom in"),
      button("Fit", () => zoom.fit()),
      button("1:1", () => zoom.toOwnSize()),
    ),
  );
  const below = element("div", { className: "below" });
  holder.append(controls, stage, below);
  const zoom = new Zoom(stage, panes.map((pane) => pane.frame));

  const thumbnails = cells.map((cell, index) => {
    const canvas = element("canvas");
    const choose = () => {
      cellChoices.at(-1).value = index;
      update(true);
    };
    return { cell, canvas, button: element("button", { onclick: choose }, canvas, cell) };
  });
  const plot = scores && photoPlot(scores, photos, cellChoices, photoChoice, () => update(true));
  if (plot) below.append(plot.node);
  if (cells.length > 2) {
    const gallery = element("div", { className: "gallery" }, ...thumbnails.map((each) => each.button));
    below.append(element("div", {}, element("h4", {}, "Side by side"), gallery));
  }

  async function paintAll() {
    const photo = photos[photoChoice.value];
    const look = { view: views[viewChoice.value], step: Number(slider.value), overPhoto: overPhoto.checked };
    const { width, height } = await imageOf(photo.layers[0]);
    for (const { canvas } of [...panes, ...thumbnails]) {
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    }
    zoom.show({ width, height });
    multiple.value = look.step ? `× ${(2 ** (look.step / 3)).toFixed(2)}` : "each cell's own";
    for (const { title, canvas, words } of shared) {
      words.textContent = await paint(canvas, photo, cells[cellChoices[0].value], { view: title });
    }
    for (const { choice, canvas, words, name } of compared) {
      name.textContent = `${cells[choice.value]} `;
      words.textContent = await paint(canvas, photo, cells[choice.value], look);
    }
    await new Promise(requestAnimationFrame); // The panes show before the rest is painted.
    for (const [index, { cell, canvas, button }] of cells.length > 2 ? thumbnails.entries() : []) {
      button.ariaPressed = String(cellChoices.some((choice) => Number(choice.value) === index));
      if (!isStale) await paint(canvas, photo, cell, look);
    }
  }

  // Changes that come while it paints are painted together afterwards.
  let isStale = false;
  let painting = Promise.resolve();
  function update(withPlot) {
    if (withPlot) plot?.redraw();
    if (isStale) return painting;
    isStale = true;
    holder.ariaBusy = "true";
    return (painting = painting.then(async () => {
      isStale = false;
      await paintAll();
      holder.ariaBusy = String(isStale);
    }));
  }
  for (const choice of [photoChoice, ...cellChoices]) choice.onchange = () => update(true);
  viewChoice.onchange = slider.oninput = overPhoto.onchange = () => update(false);
  await update(false);
  await plot?.redraw();
}

// Every photo's scores under the two cells. Those that the page holds can be chosen.
function photoPlot(scores, photos, cellChoices, photoChoice, onChoice) {
  const placeOf = new Map(scores.images.map((name, place) => [name, place]));
  const held = photos.map((photo) => placeOf.get(photo.name));
  const values = (side) => scores.values[cellChoices.at(side).value];

  function choose(index) {
    photoChoice.value = index;
    onChoice();
  }

  // Each click goes on to the next in order.
  function stepper(label, interest) {
    let last;
    function onclick() {
      const order = held.map((_, index) => index).sort((a, b) => interest(held[b]) - interest(held[a]));
      const current = Number(photoChoice.value);
      last = order[last === current ? (order.indexOf(current) + 1) % order.length : 0];
      choose(last);
    }
    return element("button", { onclick }, label);
  }
  const buttons = [stepper("Worst", (place) => -scores.sign * values(0)[place])];
  if (cellChoices.length > 1) buttons.push(stepper("Differ most", (place) => Math.abs(values(0)[place] - values(-1)[place])));

  const holder = element("div", { className: "photo-plot" });
  const redraw = redrawable(holder, async (show) => {
    const y = values(0);
    const isPair = cellChoices.length > 1;
    const sorted = [...y].sort((a, b) => scores.sign * (a - b));
    const ranks = new Map(sorted.map((value, rank) => [value, rank + 1]));
    const x = isPair ? values(-1) : y.map((value) => ranks.get(value));
    const labels = { x_label: isPair ? `${scores.name}, right cell` : "photos, from the worst", y_label: isPair ? `${scores.name}, left cell` : scores.name };
    const plot = newPlot({ height: 320, ...labels });
    if (isPair) plot.add_layout(new Bokeh.Slope({ gradient: 1, y_intercept: 0, line_color: themed("quiet"), line_alpha: 0.5 }));

    function points(places, look) {
      const of = (all) => places.map((place) => all[place]);
      const source = sourceOf({ x: of(x), y: of(y), names: of(scores.images) }, { ...labels, rows: [] });
      return plot.scatter(X, Y, { source, ...look });
    }
    const others = points([...y.keys()].filter((place) => !held.includes(place)), { size: 5, color: themed("quiet"), alpha: 0.5 });
    points([held[photoChoice.value]], { size: 21, fill_color: null, line_color: themed("ink"), line_width: 2 });
    const inPage = points(held, { size: 12, fill_color: themed("accent"), line_color: themed("paper") });
    const { selected } = inPage.data_source;
    selected.properties.indices.change.connect(() => selected.indices.length && choose(selected.indices[0]));
    plot.add_tools(new Bokeh.TapTool({ renderers: [inPage] }));
    nameOnTouch(plot, [inPage, others]);
    return [await show(plot, holder)];
  });
  const note = element("span", { className: "quiet" }, "Or choose a blue point.");
  const node = element("div", {}, element("h4", {}, "Each photo's score"), element("div", { className: "controls" }, ...buttons, note), holder);
  return { node, redraw };
}

