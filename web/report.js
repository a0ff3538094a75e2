// Draws the page from its embedded data. Text goes in only as text.
"use strict";

/**
 * @typedef {{name: string, values: (number | null)[], x: number[] | null, dots: boolean,
 *            marked: boolean}} Series
 * @typedef {{section: string, title: string, xTitle: string, x: (number | string)[], series: Series[],
 *            bars: boolean, logarithmic: boolean, large: boolean}} Plot
 * @typedef {{title: string, note: string, table: string[][], charts: Plot[]}} Page
 */

// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS = ["#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#999999"];

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {{textContent?: string, className?: string}} [properties]
 */
function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/** @param {Series} series */
function radiusOf(series) {
  if (series.dots) return series.marked ? 6 : 1;
  return series.values.length > 40 ? 0 : 2.5;
}

/** @param {number} value */
function shortNumber(value) {
  return value !== 0 && Math.abs(value) < 0.001 ? value.toExponential(1) : Number(value.toPrecision(8)).toString();
}

/**
 * @param {Element} parent
 * @param {Plot} plot
 */
function draw(parent, plot) {
  const datasets = plot.series.map((series, index) => ({
    label: series.name,
    data: series.x ? series.x.map((x, place) => ({ x, y: series.values[place] })) : series.values,
    showLine: !series.dots,
    borderColor: series.marked ? "#000000" : COLOURS[index % COLOURS.length],
    backgroundColor: series.marked ? "#ffffff" : COLOURS[index % COLOURS.length],
    borderWidth: 1.5,
    pointRadius: radiusOf(series),
  }));
  const size = plot.large ? "large" : plot.bars && plot.x.length > 4 ? "wide" : "";
  const labels = plot.x.map((label) => (typeof label === "string" ? label.split(", ") : label));
  new Chart(add(add(parent, "div", { className: `chart ${size}` }), "canvas"), {
    type: plot.bars ? "bar" : "line",
    data: { labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: plot.x.length > 0 ? "index" : "nearest", intersect: false },
      plugins: {
        title: { display: true, text: plot.title },
        legend: { display: datasets.length <= 20, labels: { boxWidth: 12 } },
      },
      scales: {
        x: {
          type: typeof plot.x[0] === "string" ? "category" : "linear",
          title: { display: plot.xTitle !== "", text: plot.xTitle },
          ticks: { autoSkip: !plot.bars || plot.x.length > 20 },
        },
        y: { type: plot.logarithmic ? "logarithmic" : "linear", ticks: { maxTicksLimit: 7, callback: shortNumber } },
      },
    },
  });
}

/** @param {Page} page */
function show(page) {
  document.title = page.title;
  add(document.body, "h1", { textContent: page.title });
  add(document.body, "p", { textContent: page.note });
  const table = add(add(document.body, "div", { className: "scroll" }), "table");
  page.table.forEach((cells, index) => {
    const row = add(table, "tr");
    cells.forEach((textContent) => add(row, index === 0 ? "th" : "td", { textContent }));
  });
  for (const section of new Set(page.charts.map((plot) => plot.section))) {
    add(document.body, "h2", { textContent: section });
    const grid = add(document.body, "div", { className: "charts" });
    page.charts.filter((plot) => plot.section === section).forEach((plot) => draw(grid, plot));
  }
}

show(JSON.parse(document.querySelectorAll("#report")[0].innerHTML));
