// Charts, from the same data as the figures for papers. Touching a point names it.

const MARKERS = { circle: "●", square: "■", diamond: "◆", triangle: "▲", inverted_triangle: "▼", plus: "✚", star: "★", hex: "⬢" };
const DASHES = ["solid", "dashed", "dashdot", "dotted"];
const BLUES = ["#08519c", "#4292c6", "#9ecae1", "#d3e4f3"];
// As in the pictures of classes, whose first is the ground.
const AREA_COLOURS = ["#888888", "#e69f00", "#0072b2", "#009e73", "#f08cc8", "#f0e442", "#c81e1e", "#6ec8f5", "#6e32a0", "#784b1e", "#96eb3c", "#3a4aaa"];
const ROW_HEIGHT = 32;

function themed(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function colourOf(number) {
  const colours = [themed("accent"), "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#8a6fd1", themed("ink"), "#a0785a"];
  return colours[number % colours.length];
}

function rounded(value) {
  return value === null ? "" : String(Number(value.toPrecision(4)));
}

// The holder's chart is made again whenever the scheme changes, or `redraw` is called.
function redrawable(holder, draw) {
  let views = [];
  let latest = Promise.resolve();
  let waiting = 0;
  function redraw() {
    holder.ariaBusy = String(++waiting > 0);
    latest = latest.then(async () => {
      await loadBokeh();
      const height = holder.offsetHeight;
      holder.style.minHeight = views.length ? `${height}px` : "";
      for (const view of views) view.remove();
      holder.replaceChildren();
      holder.plots = [];
      views = await draw(async (plot, place) => {
        holder.plots.push(plot);
        return Bokeh.Plotting.show(plot, place);
      });
      holder.style.minHeight = "";
      holder.ariaBusy = String(--waiting > 0);
    });
    return latest;
  }
  addEventListener("schemechange", redraw);
  return redraw;
}

function newPlot({ height, x_label, y_label, ...options }) {
  // Bokeh would take a label between dollar signs for a formula.
  const plain = (text) => (text ? new (Bokeh.Models.get("PlainText"))({ text }) : null);
  const plot = Bokeh.Plotting.figure({
    height,
    sizing_mode: "stretch_width",
    tools: [],
    toolbar_location: null,
    background_fill_color: null,
    border_fill_color: null,
    outline_line_color: null,
    ...options,
  });
  for (const [axes, label] of [[plot.xaxes, x_label], [plot.yaxes, y_label]]) {
    axes[0].setv({
      axis_label: plain(label),
      axis_label_text_color: themed("ink"),
      axis_label_text_font_style: "normal",
      major_label_text_color: themed("quiet"),
      major_label_text_font_size: "12px",
      axis_line_color: themed("rule"),
      major_tick_line_color: themed("rule"),
      minor_tick_line_color: null,
    });
  }
  for (const grid of [...plot.xgrids, ...plot.ygrids]) grid.setv({ grid_line_color: themed("rule"), grid_line_alpha: 0.5 });
  return plot;
}

// Bokeh escapes the fields of a tooltip, and the template holds no text of the user's.
function nameOnTouch(plot, renderers) {
  const tooltips = '<div style="color:#1c1e21;max-width:18rem"><b>@name</b><br>@detail</div>';
  plot.add_tools(new Bokeh.HoverTool({ renderers, tooltips, line_policy: "nearest", limit: 4 }));
}

function sourceOf(series, chart) {
  const { x, y, label, spans = [], names = [] } = series;
  const hasRows = chart.rows.length > 0;

  function detail(i) {
    const span = spans[i]?.[0] == null ? "" : ` (${rounded(spans[i][0])} to ${rounded(spans[i][1])})`;
    if (hasRows) return `${label || chart.x_label} ${rounded(x[i])}${span}`;
    return `${chart.x_label || "x"} ${rounded(x[i])}, ${chart.y_label || "y"} ${rounded(y[i])}`;
  }
  const numbers = (values) => values.map((value) => value ?? NaN);
  const data = {
    x: numbers(x),
    y: numbers(y),
    name: x.map((_, i) => names[i] ?? (hasRows ? chart.rows[y[i]] : label) ?? ""),
    detail: x.map((_, i) => detail(i)),
    low: x.map((_, i) => spans[i]?.[0] ?? NaN),
    high: x.map((_, i) => spans[i]?.[1] ?? NaN),
  };
  return new Bokeh.ColumnDataSource({ data });
}

const X = { field: "x" };
const Y = { field: "y" };

// Each gives its renderers, the first of which names its points, and its key in the legend.
const STYLES = {
  line(plot, series, source, number) {
    const color = colourOf(number);
    const marker = Object.keys(MARKERS)[number % 8];
    const renderers = [plot.line(X, Y, { source, color, line_width: 2, line_dash: DASHES[number % 4] })];
    if (series.marked) renderers.push(plot.scatter([series.marked[0]], [series.marked[1]], { color, marker, size: 10 }));
    else if (series.x.length <= 12) renderers.unshift(plot.scatter(X, Y, { source, color, marker, size: 7 }));
    return { renderers, color, sign: MARKERS[marker] };
  },
  points(plot, series, source, number) {
    const color = colourOf(number);
    const marker = Object.keys(MARKERS)[number % 8];
    const look = { source, marker, size: 10, fill_color: color, fill_alpha: 0.85, line_color: themed("paper") };
    return { renderers: [plot.scatter(X, Y, look)], color, sign: MARKERS[marker] };
  },
  dots(plot, series, source) {
    const color = themed(series.muted ? "quiet" : "accent");
    const span = plot.segment({ field: "low" }, Y, { field: "high" }, Y, { source, color, alpha: 0.45, line_width: 5 });
    return { renderers: [plot.scatter(X, Y, { source, color, size: 9 }), span] };
  },
  bars(plot, series, source, number, earlier) {
    const left = series.x.map((_, i) => earlier.reduce((sum, each) => sum + each.x[i], 0));
    source.data = { ...source.data, left, right: left.map((start, i) => start + series.x[i]) };
    const color = BLUES[number % BLUES.length];
    const bars = plot.hbar({ source, color, y: Y, height: 0.35, left: { field: "left" }, right: { field: "right" } });
    return { renderers: [bars], color, sign: "■" };
  },
  area(plot, series, source, number) {
    const color = AREA_COLOURS[number % AREA_COLOURS.length];
    const fill = plot.varea({ source, x: X, y1: 0, y2: Y, fill_color: color, fill_alpha: 0.35 });
    return { renderers: [plot.line(X, Y, { source, color }), fill], color, sign: "■" };
  },
  guide(plot, series, source) {
    const color = themed("quiet");
    const isPoint = series.x.length === 1;
    const mark = isPoint ? plot.scatter(X, Y, { source, color, marker: "x", size: 9 }) : plot.line(X, Y, { source, color, alpha: 0.45 });
    const place = { text_align: isPoint ? "left" : "right", x_offset: isPoint ? 7 : -3, y_offset: -2 };
    writeOn(plot, series.x.slice(-1), series.y.slice(-1), [series.label], { ...place, text_color: color, text_font_size: "11px" });
    return { renderers: isPoint ? [mark] : [] };
  },
};

function writeOn(plot, x, y, text, look) {
  const source = new Bokeh.ColumnDataSource({ data: { x, y, text } });
  plot.add_layout(new Bokeh.LabelSet({ source, x: X, y: Y, text: { field: "text" }, ...look }));
}

function rangeOf([start, end]) {
  const given = Object.entries({ start, end }).filter(([, value]) => value !== null);
  return new Bokeh.DataRange1d(Object.fromEntries(given));
}

// At 1, 2 and 5 times each power of ten, or over many powers at those alone.
function logTicks(values) {
  const powers = values.map((each) => Math.floor(Math.log10(each)));
  const [least, most] = [Math.min(...powers), Math.max(...powers)];
  const ticks = [];
  for (let power = least; power <= most + 1; power++) {
    for (const times of most - least > 3 ? [1] : [1, 2, 5]) ticks.push(times * 10 ** power);
  }
  const labels = new Map(ticks.map((tick) => [tick, rounded(tick)]));
  return { ticker: new Bokeh.FixedTicker({ ticks }), major_label_overrides: labels };
}

function plotOf(chart, allSeries, height, keys) {
  const { rows } = chart;
  const xs = allSeries.flatMap((each) => each.x).filter((each) => each > 0);
  const isLog = chart.log_x && Math.max(...xs) > 5 * Math.min(...xs); // Or it would have no ticks.
  const plot = newPlot({
    height,
    x_label: chart.x_label,
    y_label: chart.y_label,
    x_axis_type: isLog ? "log" : "linear",
    x_range: rangeOf(chart.x_range),
    y_range: rows.length ? new Bokeh.Range1d({ start: rows.length - 0.6, end: -0.85 }) : rangeOf(chart.y_range),
  });
  if (isLog) plot.xaxes[0].setv(logTicks(xs));
  if (rows.length || allSeries.some((each) => each.style === "area")) {
    plot.yaxes[0].visible = plot.ygrids[0].visible = false;
    if (!rows.length) plot.xaxes[0].ticker.desired_num_ticks = 3;
  }
  // Names stand above their rows, and so leave a phone's whole width to the plot.
  const above = { x_units: "screen", y_offset: 6, text_font_size: "12px", text_color: themed("ink") };
  if (rows.length) writeOn(plot, rows.map(() => 2), rows.map((_, row) => row), rows, above);

  const named = [];
  const hasBars = allSeries.some((each) => each.style === "bars");
  const kin = (series) => (["line", "points"].includes(series.style) ? "marks" : series.style);
  allSeries.forEach((series, index) => {
    const earlier = allSeries.slice(0, index).filter((each) => kin(each) === kin(series));
    const number = earlier.length + (hasBars && kin(series) === "marks"); // Blue is lost on bars.
    const { renderers, color, sign } = STYLES[series.style](plot, series, sourceOf(series, chart), number, earlier);
    named.push(...renderers.slice(0, 1));
    if (!sign) return;
    if (!keys.has(series.label)) keys.set(series.label, { color, sign, renderers: [] });
    keys.get(series.label).renderers.push(...renderers);
  });
  nameOnTouch(plot, named);
  return plot;
}

function legendOf(keys) {
  const buttons = [...keys].map(([label, { color, sign, renderers }]) => {
    const button = element("button", { ariaPressed: "true", title: "Hide or show" }, element("i", { style: `color:${color}` }, sign), label);
    button.onclick = () => {
      const isShown = button.ariaPressed !== "true";
      button.ariaPressed = String(isShown);
      for (const each of renderers) each.visible = isShown;
    };
    return button;
  });
  return element("div", { className: "legend" }, ...buttons);
}

function drawChart(holder, chart) {
  const panels = new Map();
  for (const series of chart.series) panels.set(series.panel ?? "", [...(panels.get(series.panel ?? "") ?? []), series]);
  const areHistograms = chart.series.some((each) => each.style === "area");
  if (chart.square) holder.style.maxWidth = "36rem";

  function height() {
    if (!panels.has("")) return areHistograms ? 110 : 220;
    if (chart.rows.length) return 60 + ROW_HEIGHT * chart.rows.length;
    return chart.square ? holder.clientWidth : Math.min(400, holder.clientWidth);
  }
  return redrawable(holder, (show) => {
    const keys = new Map();
    const grid = element("div", { className: panels.has("") ? "" : "panels", style: `--panel:${areHistograms ? 10 : 17}rem` });
    holder.append(grid);
    const shown = [...panels].map(([title, series]) => {
      const place = element("div");
      grid.append(element("figure", {}, element("figcaption", {}, title), place));
      return show(plotOf(chart, series, height(), keys), place);
    });
    holder.append(legendOf(keys));
    return Promise.all(shown);
  })();
}

