// Draws each condition's list of utterances, a page at a time, from the data of listing.py.
const PAGE_SIZE = 20;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// The marks are those of words.py.
function markedWords(heard) {
  if (heard === null) return [];
  if (!heard) return [element("em", "loss", "heard nothing")];
  return heard.split(" ").flatMap((word) => {
    const tag = { "!": "mark", "?": "del", "=": "span" }[word[0]];
    return [tag ? element(tag, "", word.slice(1)) : word, " "];
  });
}

function listUtterances(section) {
  const data = JSON.parse(section.querySelector("script").textContent);
  const form = section.querySelector("form"), controls = form.elements;
  const [previous, next] = section.querySelectorAll(".pages button");
  const named = (name) => data.systems.find((system) => system.name === name);
  const input = named("input"), clean = named("clean");
  const valueOf = (system, metric, i) => system?.values[metric.name]?.[i] ?? null;
  const format = (value, metric) => (value === null ? "–" : value.toFixed(metric.decimals));
  let system, metric, rows, start;

  // `merit` and `gain` are higher for the better. Output with no score, where the input has one, is the worst.
  function measure(i) {
    const sign = metric.lower_is_better ? -1 : 1;
    const after = valueOf(system, metric, i), before = system === input ? null : valueOf(input, metric, i);
    if (after === null) return before === null ? { i } : { i, merit: -Infinity, gain: -Infinity };
    const change = before === null ? undefined : Number((after - before).toFixed(metric.decimals));
    return { i, merit: sign * after, change, gain: before === null ? undefined : sign * change };
  }

  function by(field, direction) {
    const unknown = (row) => row[field] === undefined;
    return (a, b) => unknown(a) - unknown(b) || direction * (a[field] - b[field]) || 0;
  }
  const orders = {
    hurt: [by("gain", 1), by("merit", 1)],
    helped: [by("gain", -1), by("merit", -1)],
    worst: [by("merit", 1), by("gain", 1)],
    best: [by("merit", -1), by("gain", -1)],
    id: [by("i", 1), by("i", 1)],
  };

  function item({ i, change, gain }) {
    const title = element("div", "", element("b", "", data.ids[i]));
    if (gain !== undefined) {
      const amount = change === undefined ? "no score" : (change > 0 ? "+" : "") + format(change, metric);
      const verdict = gain < 0 ? `▼ worse: ${amount}` : gain > 0 ? `better: ${amount}` : "no change";
      title.append(element("span", gain < 0 ? "change loss" : "change", verdict));
    }
    const example = data.examples.findIndex(([id, systems]) => id === data.ids[i] && systems.includes(system.name));
    if (example >= 0) title.append(" ", Object.assign(element("a", "", "listen"), { href: `#${section.id}-${example}` }));
    if (data.snrs[i] !== null) title.append(element("small", "", `${data.snrs[i]} dB SNR`));

    const lines = element("dl", ""), all = element("details", "", element("summary", "", "All scores"));
    const line = (name, value, words) =>
      lines.append(element("dt", "", name), element("dd", "value", value), element("dd", "words", ...words));
    if (data.texts[i]) line("said", "", [data.texts[i]]);
    for (const one of new Set([input, system, clean].filter(Boolean))) {
      line(one.label, format(valueOf(one, metric, i), metric), markedWords(one.heard[i]));
      const scores = data.metrics.filter((m) => one.values[m.name]).map((m) => `${m.heading} ${format(valueOf(one, m, i), m)}`);
      all.append(element("small", "", element("b", "", one.label), ": ", scores.join(", ")));
    }
    return element("li", "", title, element("div", "", lines, all));
  }

  function draw(from) {
    start = from;
    const end = Math.min(start + PAGE_SIZE, rows.length);
    section.querySelector(".utterances").replaceChildren(...rows.slice(start, end).map(item));
    section.querySelector(".pages span").textContent = rows.length ? `${start + 1} to ${end} of ${rows.length}` : "Nothing found";
    previous.disabled = start === 0;
    next.disabled = end === rows.length;
  }

  function tally() {
    const count = (sign) => rows.filter((row) => Math.sign(row.gain) === sign).length;
    const [worse, same, better] = [-1, 0, 1].map(count), rest = rows.length - worse - same - better;
    let text = `${metric.heading} against the input: ${worse} worse, ${same} unchanged, ${better} better${rest ? `, ${rest} not compared` : ""}.`;
    if (rest === rows.length) text = `${metric.heading}: there is no change from the input to show.`;
    return text + (metric.joined ? " Short utterances were scored together, and share their group's score." : "");
  }

  function update() {
    metric = data.metrics.find((one) => one.name === controls.metric.value);
    const absent = new Set(system.absent), wanted = controls.find.value.trim().toLowerCase();
    const [first, second] = orders[controls.order.value];
    rows = [...data.ids.keys()].filter((i) => !absent.has(i)).map(measure);
    section.querySelector(".tally").textContent = tally();
    if (wanted) rows = rows.filter(({ i }) => `${data.ids[i]} ${data.texts[i] ?? ""}`.toLowerCase().includes(wanted));
    rows.sort((a, b) => first(a, b) || second(a, b));
    draw(0);
  }

  function chooseSystem() {
    system = named(controls.system.value);
    const own = data.metrics.filter((one) => system.values[one.name]), chosen = controls.metric.value;
    controls.metric.replaceChildren(...own.map((one) => new Option(one.heading, one.name)));
    controls.metric.value = system.values[chosen] ? chosen : system.leading;
    section.querySelector(".marks").hidden = system.heard.every((heard) => heard === null);
    update();
  }

  const offered = data.systems.filter((one) => one.listed && one.leading);
  if (!offered.length) return;
  controls.system.append(...offered.map((one) => new Option(one.label, one.name)));
  form.onsubmit = (event) => event.preventDefault();
  form.oninput = (event) => (event.target === controls.system ? chooseSystem() : update());
  for (const [button, step] of [[previous, -PAGE_SIZE], [next, PAGE_SIZE]]) {
    button.onclick = () => {
      draw(start + step);
      form.scrollIntoView();
    };
  }
  chooseSystem();
}

for (const span of document.querySelectorAll("[data-heard]")) span.replaceChildren(...markedWords(span.dataset.heard));
document.querySelectorAll(".condition").forEach(listUtterances);
document.addEventListener("play", (event) => {
  for (const player of document.querySelectorAll("audio")) if (player !== event.target) player.pause();
}, true);
