// The agent's page. All that users have named reaches the document through `append`, as text.
(() => {
  "use strict";

  const REFRESH_MS = 3000;
  const HISTORY_MS = 3600000;
  const OPEN_AT_FIRST = 3;
  const MOST_LINES = 200;
  const COLOURS = ["#2563eb", "#e8710a", "#1a7f4b", "#9333ea", "#c4271c", "#0891b2", "#a16207", "#db2777"];
  const ALARM = ["ok", "unknown", "pending", "firing"];

  /** @typedef {Node | string} Child */

  /** @type {Map<string, boolean>} Whether each watch's details are open. */
  const opened = new Map();
  /** @type {Map<string, {canvas: HTMLElement, chart: any}>} */
  const charts = new Map();

  /** @param {string} id */
  const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

  /** @param {string} name A tag, and its classes after dots. @param {Child[]} children */
  function make(name, ...children) {
    const [tag, ...classes] = name.split(".");
    const element = document.createElement(tag);
    element.classList.add(...classes);
    element.append(...children);
    return element;
  }

  /** @param {string[]} headings @param {Child[][]} lines */
  function table(headings, lines) {
    const rows = lines.slice(0, MOST_LINES).map((line) => make("tr", ...line.map((cell) => make("td", cell))));
    const more = lines.length > MOST_LINES ? [make("p", `and ${lines.length - MOST_LINES} more`)] : [];
    return make("div.scroll", make("table", make("tr", ...headings.map((text) => make("th", text))), ...rows), ...more);
  }

  /** @param {string} state */
  const badge = (state) => make(`span.badge.${state}`, state);
  /** @param {number | null | undefined} value */
  const number = (value) => (value === null || value === undefined ? "–" : String(Number(value.toPrecision(4))));
  /** @param {string | number} time */
  const clock = (time) => new Date(time).toLocaleTimeString().replace(" ", "\u00a0");
  /** @param {any} coverage */
  const reach = (coverage) => `${coverage.nodes} of ${coverage.expected} nodes`;

  /** @param {number} value @param {[number, string][]} units Largest first. */
  function inUnits(value, units) {
    const [size, name] = units.find(([least]) => value >= least) || units[units.length - 1];
    return `${Number((value / size).toPrecision(3))} ${name}`;
  }
  /** @param {number} count */
  const bytes = (count) => inUnits(count, [[1e9, "GB"], [1e6, "MB"], [1e3, "kB"], [1, "B"]]);
  /** @param {number | null} seconds */
  const length = (seconds) => (seconds === null ? "for ever" : inUnits(seconds, [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]]));

  /** @param {string} path @param {boolean} fromFleet The agent may then give a recent answer again. */
  async function get(path, fromFleet = false) {
    const headers = new Headers(fromFleet ? {"Cache-Control": "max-stale"} : {});
    const token = sessionStorage.getItem("token");
    if (token) headers.set("Authorization", `Bearer ${token}`);
    const stop = new AbortController();
    setTimeout(() => stop.abort(), fromFleet ? 60000 : 5000);
    const response = await fetch(`v1/${path}`, {headers, signal: stop.signal});
    const answer = await response.json();
    if (!response.ok) throw Object.assign(new Error(answer.error), {status: response.status});
    return Object.assign(answer, {age: Number(response.headers.get("Age"))});
  }

  /**
   * What an answer rests on, and what the agent warns of.
   * @param {any} answer
   */
  function basis(answer) {
    const partial = answer.coverage.nodes < answer.coverage.expected;
    const when = answer.age > 1 ? `, ${length(answer.age)} ago` : "";
    const warnings = (answer.warnings || []).map((/** @type {string} */ text) => make("p", `Note: ${text}.`));
    return [...warnings, make(partial ? "p.trouble" : "p", `${partial ? "Only " : ""}${reach(answer.coverage)} answered${when}.`)];
  }

  /**
   * Keeps each chart's canvas from one refresh to the next.
   * @param {string} id @param {any} settings
   */
  function chart(id, settings) {
    const known = charts.get(id);
    if (known) known.chart.destroy();
    const canvas = known ? known.canvas : make("canvas");
    const frame = make("div.chart", canvas);
    Object.assign(settings.options, {animation: false, maintainAspectRatio: false});
    charts.set(id, {canvas, chart: new Chart(canvas, settings)});
    return frame;
  }

  /** @type {Set<string>} */
  const drawing = new Set();
  /** @type {Map<string, string>} */
  const drawn = new Map();

  /**
   * Fills a part of the page, or says why it cannot. It is left alone while nothing has changed.
   * @param {string} id @param {() => Promise<any>} ask @param {(answer: any) => Child[]} draw
   */
  async function fill(id, ask, draw) {
    if (drawing.has(id)) return;
    drawing.add(id);
    const part = byId(id);
    try {
      const answer = await ask();
      const text = JSON.stringify(answer);
      const scrolled = [...part.querySelectorAll(".scroll")].map((box) => box.scrollTop);
      if (drawn.get(id) !== text) part.replaceChildren(...draw(answer));
      part.querySelectorAll(".scroll").forEach((box, place) => (box.scrollTop = scrolled[place] || 0));
      drawn.set(id, text);
    } catch (error) {
      const {status, message} = /** @type {any} */ (error);
      part.replaceChildren(make(status === 400 ? "p" : "p.trouble", `No answer: ${message}.`));
      drawn.delete(id);
    }
    drawing.delete(id);
  }

  /**
   * A strip of the most alarming group's states, as far back as this agent remembers.
   * @param {string} now @param {any[]} changes @param {any} span
   */
  function history(now, changes, {from, to}) {
    const strip = make("div.history");
    const groups = new Map(changes.length ? [] : [[undefined, now]]);
    let since = from;
    /** @param {number} time */
    const extendTo = (time) => {
      if (time <= since) return;
      const state = ALARM[Math.max(-1, ...[...groups.values()].map((own) => ALARM.indexOf(own)))];
      const piece = make(state ? `span.${state}` : "span");
      piece.style.flex = `${time - since} 1 0`;
      piece.title = `${state || "not known"} from ${clock(since)}`;
      strip.append(piece);
      since = time;
    };
    for (const change of changes) {
      extendTo(Date.parse(change.time));
      if (change.kind === "rule") groups.clear();
      if (change.kind === "watch") groups.set(change.group, change.state);
    }
    extendTo(to);
    return [strip, make("div.axis", make("span", clock(from)), make("span", "now"))];
  }

  /** @param {any} report @param {any[]} changes */
  function watchDetails(report, changes) {
    if (report.error) return [make("p.trouble", `No answer: ${report.error}.`)];
    const parts = [];
    if (report.groups) {
      parts.push(table(["Group", "State", "Value", "Rows"], report.groups.map((/** @type {any} */ group) =>
        [group.group, badge(group.state), number(group.value), String(group.rows)])));
    }
    if (report.worst.length)
      parts.push(table(["Worst nodes", "Value"], report.worst.map((/** @type {any} */ node) => [node.node, number(node.value)])));
    if (report.model) {
      parts.push(table(["Model", "R² when fitted", "Coefficients"], [report.model, ...(report.earlier_models || [])].map((model) => [
        `${model.version}, ${model.origin}`, number(model.r2),
        Object.entries(model.coefficients).map(([name, value]) => `${name} ${number(value)}`).join(", ")])));
    }
    if (changes.length) {
      parts.push(table(["Time", "Change", "Value"], changes.slice(-5).reverse().map((change) =>
        [clock(change.time), change.state + (change.group ? `: ${change.group}` : ""), number(change.value)])));
    }
    return [make("p", "Value ", make("strong", number(report.value)), `, over ${report.rows} rows on ${report.coverage.reporting} nodes.`),
      make("div.columns", ...parts), ...basis(report)];
  }

  /** @param {any[]} watches */
  async function askWatches(watches) {
    watches.sort((a, b) => ALARM.indexOf(b.state) - ALARM.indexOf(a.state));
    watches.forEach((watch, place) => opened.has(watch.name) || opened.set(watch.name, place < OPEN_AT_FIRST));
    return Promise.all(watches.map(async (watch) => [watch, opened.get(watch.name) &&
      await get(`watches/${encodeURIComponent(watch.name)}`, true).catch((error) => ({error: error.message}))]));
  }

  /** @param {[any, any][]} watches @param {any[]} events @param {any} span */
  function drawWatches(watches, events, span) {
    if (!watches.length) return [make("p", "There are no watches. Add one with ", make("code", "hearsay watch add NAME RULE"), ".")];
    return watches.map(([watch, report]) => {
      const changes = events.filter((event) => event.subject === watch.name && ["watch", "rule", "model"].includes(event.kind));
      const reason = watch.reason ? [make("p", watch.reason)] : [];
      const details = /** @type {HTMLDetailsElement} */ (make("details",
        make("summary", badge(watch.state), make("strong", watch.name), make("code", watch.rule), ...reason, ...history(watch.state, changes, span)),
        ...(report ? watchDetails(report, changes) : [make("p", "Asking the fleet…")])));
      details.open = Boolean(opened.get(watch.name));
      details.addEventListener("toggle", () => {
        if (opened.get(watch.name) === details.open) return;
        opened.set(watch.name, details.open);
        refresh();
      });
      return details;
    });
  }

  async function askQuantiles() {
    const list = await get("streams", true);
    const menu = byId("stream");
    /** @type {HTMLOptionElement[]} */
    const options = [];
    for (const stream of list.streams) {
      for (const column of stream.columns) {
        const path = `streams/${encodeURIComponent(stream.name)}/KIND?column=${encodeURIComponent(column)}`;
        options.push(new Option(column === "value" ? stream.name : `${stream.name}, ${column}`, path, false, path === menu.value));
      }
    }
    if (options.length !== menu.children.length || options.some((option, place) => !option.isEqualNode(menu.children[place])))
      menu.replaceChildren(...options);
    menu.hidden = !options.length;
    if (!options.length) return [list];
    return Promise.all(["quantiles", "histogram"].map((kind) => get(menu.value.replace("/KIND?", `/${kind}?`), true)));
  }

  /** @param {any[]} answers */
  function drawQuantiles([summary, histogram]) {
    if (!histogram) return [make("p", "No node has had data in the last hour. Send some by StatsD, OTLP or ", make("code", "hearsay send"), "."), ...basis(summary)];
    if (!summary.count) return basis(summary);
    /** @type {any[]} */
    const bins = histogram.bins;
    return [
      table(["Count in 5 min", ...summary.quantiles.map((/** @type {any} */ one) => `p${number(100 * one.q)}`)],
        [[String(summary.count), ...summary.quantiles.map((/** @type {any} */ one) => number(one.value))]]),
      chart("histogram", {
        type: "bar",
        data: {labels: bins.map((bin) => number(bin.low)),
          datasets: [{label: "count", data: bins.map((bin) => bin.count), backgroundColor: COLOURS[0], barPercentage: 1, categoryPercentage: 0.95}]},
        options: {plugins: {legend: {display: false}}, scales: {x: {ticks: {maxTicksLimit: 7, maxRotation: 0}, title: {display: true, text: "start of bin"}}}},
      }),
      ...basis(summary)];
  }

  /**
   * The two directions in which the points spread most, by power iteration.
   * @param {number[][]} points
   */
  function flatten(points) {
    /** @param {number[]} a @param {number[]} b */
    const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
    const mean = points[0].map((_, i) => points.reduce((sum, point) => sum + point[i], 0) / points.length);
    let rest = points.map((point) => point.map((value, i) => value - mean[i]));
    const [x, y] = [0, 1].map(() => {
      let axis = mean.map((_, i) => i + 1);
      for (let step = 0; step < 30; step++) {
        const weights = rest.map((point) => dot(point, axis));
        const next = axis.map((_, i) => rest.reduce((sum, point, n) => sum + point[i] * weights[n], 0));
        axis = next.map((value) => value / (Math.hypot(...next) || 1));
      }
      const along = rest.map((point) => dot(point, axis));
      rest = rest.map((point, n) => point.map((value, i) => value - along[n] * axis[i]));
      return along;
    });
    return points.map((_, n) => ({x: x[n], y: y[n]}));
  }

  /** @param {any} answer */
  function drawMap(answer) {
    /** @type {any[]} */
    const nodes = answer.nodes;
    if (nodes.length < 2) return [make("p", "A map needs at least two nodes."), ...basis(answer)];
    const spots = flatten(nodes.map((node) => node.position));
    const sites = [...new Set(nodes.map((node) => node.site))].sort();
    const datasets = sites.map((site, place) => ({
      label: `${site === null ? "no site" : site} (${nodes.filter((node) => node.site === site).length})`,
      backgroundColor: site === null ? "#98a2b3" : COLOURS[place % COLOURS.length],
      pointRadius: 5,
      data: nodes.map((node, n) => Object.assign({node: node.node}, spots[n])).filter((_, n) => nodes[n].site === site),
    }));
    const edge = 1.1 * Math.max(...spots.map((spot) => Math.max(Math.abs(spot.x), Math.abs(spot.y))));
    const axis = () => ({suggestedMin: -edge, suggestedMax: edge, ticks: {maxTicksLimit: 7}, title: {display: true, text: "ms"}});
    return [
      chart("map", {type: "scatter", data: {datasets}, options: {
        scales: {x: axis(), y: axis()},
        plugins: {legend: {labels: {usePointStyle: true}}, tooltip: {callbacks: {label: (/** @type {any} */ item) => item.raw.node}}}}}),
      make("p", "Nodes with short round trips lie close together. Colours are sites; directions mean nothing."), ...basis(answer)];
  }

  /** @param {any} answer */
  function drawMembers(answer) {
    /** @type {any[]} */
    const members = answer.members;
    const failedFirst = [...members.filter((one) => one.status === "failed"), ...members.filter((one) => one.status !== "failed")];
    return [table(["Name", "Status", "Address", "Labels"], failedFirst.map((member) => [
      member.name, badge(member.status), member.address, Object.entries(member.labels).map((pair) => pair.join("=")).join(", ")])), ...basis(answer)];
  }

  /** @param {any} answer */
  function drawLifetimes(answer) {
    const undecided = answer.undecided ? [make("p", `Not counted: ${answer.undecided} that may only be cut off.`)] : [];
    if (answer.reason) return [make("p", `There is ${answer.reason}.`), ...undecided, ...basis(answer)];
    return [table(["", "Estimate", "95% interval"], [
      ["Mean", length(answer.mean_s), answer.intervals.mean_s.map(length).join(" to ")],
      ["Median", length(answer.median_s), ""],
      ["Weibull shape", number(answer.shape), answer.intervals.shape.map(number).join(" to ")]]),
    make("p", `From ${Math.round(answer.deaths)} deaths. With a shape below 1, old agents outlast new ones.`), ...undecided, ...basis(answer)];
  }

  /** @param {any} status */
  function drawTraffic(status) {
    const lines = Object.entries(status.sent).filter(([, sent]) => sent.bytes > 0).sort((a, b) => b[1].bytes - a[1].bytes)
      .map(([purpose, sent]) => [purpose, bytes(sent.bytes), `${bytes(sent.bytes / Math.max(1, status.uptime_s))}/s`]);
    if (!lines.length) return [make("p", "It has sent nothing to any peer.")];
    const young = status.uptime_s < 3600 ? " Its first hour costs more than later ones." : "";
    return [table(["Sent for", "Bytes", "Rate"], lines), make("p", `At this rate, ${bytes(status.monthly_bytes)} in 30 days, sent and received.${young}`)];
  }

  /** @param {any[]} events */
  const drawEvents = (events) => [table(["Time", "Event"], events.slice(-50).reverse().map((event) => [
    clock(event.time), `${event.subject}${event.group ? ` [${event.group}]` : ""}: ${event.state}${event.detail ? ` (${event.detail})` : ""}`]))];

  /** @param {any} status */
  function troubles(status) {
    const {coverage} = status;
    const found = [];
    if (!status.joined) found.push("This agent has not joined a fleet yet, so nothing here speaks for one.");
    else if (coverage.nodes === 0) found.push("The fleet is still being counted.");
    else if (coverage.nodes < coverage.expected) found.push(`Only ${reach(coverage)} are in reach. Nothing here speaks for the rest.`);
    if (status.storage_error) found.push(`This agent cannot save its state: ${status.storage_error}.`);
    for (const target of status.alerts.targets) if (target.error) found.push(`Alerts are not reaching ${target.server}: ${target.error}.`);
    return found;
  }

  /** @param {string[]} lines */
  const announce = (lines) => byId("banner").replaceChildren(...lines.map((line) => make("p", line)));

  let answeredAt = 0;

  async function refresh() {
    try {
      const [status, list, {events}] = await Promise.all([get("status"), get("watches"), get("events")]);
      answeredAt = Date.now();
      byId("login").hidden = true;
      byId("fleet").hidden = false;
      byId("fleet").classList.remove("stale");
      byId("agent").textContent = `${reach(status.coverage)}, as seen from ${status.name} · ${status.profile} · up ${length(status.uptime_s)}`;
      const firing = list.watches.filter((/** @type {any} */ watch) => watch.state === "firing").length;
      document.title = `${firing ? `${firing} firing · ` : ""}hearsay · ${status.name}`;
      announce(troubles(status));

      // Events carry the agent's time, which need not be this browser's.
      const to = Date.parse(status.time);
      const span = {from: Math.max(to - HISTORY_MS, Date.parse(events[0].time)), to};
      fill("watches", async () => [await askWatches(list.watches), to], ([watches]) => drawWatches(watches, events, span));
      fill("quantiles", askQuantiles, drawQuantiles);
      fill("map", () => get("coordinates", true), drawMap);
      fill("members", () => get("members", true), drawMembers);
      fill("lifetimes", () => get("lifetimes", true), drawLifetimes);
      fill("traffic", async () => status, drawTraffic);
      fill("events", async () => events, drawEvents);
    } catch (error) {
      const needsToken = /** @type {any} */ (error).status === 401;
      byId("login").hidden = !needsToken;
      byId("fleet").classList.add("stale");
      document.title = "No answer · hearsay";
      const old = answeredAt ? ` What follows is from ${clock(answeredAt)}, and may be wrong by now.` : "";
      if (needsToken) announce(sessionStorage.getItem("token") ? ["This agent does not take that token."] : []);
      else announce([`This agent does not answer.${old}`]);
    }
  }

  byId("login").addEventListener("submit", (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", byId("token").value.replace(/[^ -~]/g, "").trim());
    refresh();
  });
  byId("stream").addEventListener("change", refresh);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  // A page that nobody sees asks the fleet nothing.
  setInterval(() => document.hidden || refresh(), REFRESH_MS);
  refresh();
})();
