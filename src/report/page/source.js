// One function: its figures, its callers, and its source with counts beside it.

/** The browser lays out a block only once it is in sight. */
const LINES_PER_BLOCK = 50,
  LINE_HEIGHT = 20;
const SHOWN_NEIGHBOURS = 5;

/** The rows of a margin by line, and the lines of `text` between them. */
function gatherLines(margin, text) {
  const lines = new Map();
  const lineAt = number => {
    if (!lines.has(number))
      lines.set(number, { number, text: text?.[number - 1], counts: [-1, -1], calls: [] });
    return lines.get(number);
  };
  for (const [first, last] of text ? margin.ranges : []) {
    for (let number = first; number <= Math.min(last, text.length); number++)
      lineAt(number).followsGap = number === first && lines.size > 1;
  }
  for (const row of margin.rows) {
    if (row.callee < 0) lineAt(row.line).counts = row.counts;
    else lineAt(row.line).calls.push(row);
  }
  return [...lines.values()];
}

/** The hottest lines, but of neighbours with one count only the first. */
function hotSpots(lines) {
  const recorded = lines.filter(line => line.counts[TEST] >= 0).sort((a, b) => a.number - b.number);
  const starts = recorded.filter((line, i) => line.counts[TEST] !== recorded[i - 1]?.counts[TEST]);
  return leaders(starts, line => line.counts[TEST], SHOWN_NEIGHBOURS);
}

class SourceView {
  #profile;
  #shown = null;
  pane = byId("source");

  constructor(profile) {
    this.#profile = profile;
  }

  /** With no `index`, it stays where it is, or starts at the hottest function. */
  async show(index) {
    const profile = this.#profile;
    const fn =
      profile.functions[index] ?? this.#shown ?? leaders(profile.profiled, each => each.self[TEST], 1)[0];
    if (fn === this.#shown) return;
    this.#shown = fn;
    const [margin, calls, text] = await Promise.all([
      profile.margin(profile.functions[fn.successor]),
      profile.callsTo(fn),
      fn.file?.found ? profile.linesOf(fn.file) : null,
    ]);
    if (fn !== this.#shown) return;
    const lines = gatherLines(margin, text);
    this.#fillHead(fn, margin, calls, lines);
    this.#fillLines(fn, lines);
  }

  #fillHead(fn, margin, calls, lines) {
    const profile = this.#profile;
    const figure = (label, value) => quiet(`${label} `, element("b", {}, value));
    const toolbar = (label, items) =>
      items.length > 0 && element("div", { class: "toolbar" }, quiet(label), items);
    const neighbour = (other, amount) =>
      element("span", {}, functionLink(other, NEIGHBOUR_LETTERS), quiet(` ${amount}`));
    fill(
      byId("source-head"),
      element("h2", { class: "name" }, abridge(fn.name, 2 * NAME_LETTERS)),
      (fn.symbol !== fn.name || fn.name.length > 2 * NAME_LETTERS) &&
        element(
          "details",
          { class: "quiet" },
          element("summary", {}, "Full name and symbol"),
          [fn.fullName, fn.symbol].map(name => element("p", { class: "name" }, name)),
        ),
      element(
        "div",
        { class: "toolbar" },
        figure("Self", percent(profile.share(fn.self), 2)),
        profile.facts.base && figure("Points", points(profile.change(fn.self))),
        figure("Total", percent(profile.share(fn.total), 2)),
        figure("Samples", grouped(fn.self[TEST])),
        figure("Entries", grouped(fn.entries)),
        !profile.facts.test.bolt && figure("Copies", grouped(fn.copies[TEST])),
        fn.file && element("span", { class: "name quiet" }, `${fn.file.path}:${fn.line}`),
      ),
      toolbar(
        "Within",
        this.#hostsOf(fn).map(([host, samples]) => neighbour(host, percent(samples / fn.total[TEST]))),
      ),
      toolbar(
        "Called from",
        leaders([...calls], ([, count]) => count, SHOWN_NEIGHBOURS).map(([caller, count]) =>
          neighbour(profile.functions[caller], grouped(count)),
        ),
      ),
      toolbar(
        "Hottest at",
        hotSpots(lines).map(line => button(String(line.number), () => this.#goTo(line))),
      ),
      this.#remarks(fn, margin).map(remark => element("p", {}, toned("warn", remark))),
      margin.unplaced > 0 &&
        element(
          "p",
          { class: "quiet" },
          `On no line here: ${counted(margin.unplaced, "sample")} of empty blocks, merged code or other files.`,
        ),
    );
  }

  /** The functions that it is inlined into or called from, each with the samples that it has there. */
  #hostsOf(fn) {
    const { functions, stacks } = this.#profile,
      callers = new Map();
    for (let i = stacks.owner.indexOf(fn.index); i > 0; i = stacks.owner.indexOf(fn.index, stacks.end[i])) {
      const caller = functions[stacks.owner[stacks.caller[i]]];
      if (caller) callers.set(caller, (callers.get(caller) ?? 0) + stacks.total[TEST][i]);
    }
    return leaders([...callers], ([, samples]) => samples, SHOWN_NEIGHBOURS);
  }

  #remarks(fn, margin) {
    const { facts, functions } = this.#profile;
    if (facts.why_no_source) return [`There is no source. ${facts.why_no_source}.`];
    if (!fn.copies[BASE] && !fn.copies[TEST] && margin.rows.length === 0)
      return ["The profile names this function, but has no records of it."];
    if (!facts.binary) return ["Give pgokit report the binary with -b to see the source."];
    if (!fn.file) return [`${facts.binary} has no source position for this function.`];
    return [
      !fn.file.found && !facts.omits_source && "The file was not found. --source says where else to look.",
      fn.file.newer && "The file is newer than the binary, so its lines may have moved.",
      fn.successor !== fn.index &&
        !facts.test.bolt &&
        `The binary has this function as ${functions[fn.successor].name}.`,
      fn.stale > 0 && facts.targets.length === 0 && "The counts are shown where pgokit refresh puts them.",
    ].filter(Boolean);
  }

  #fillLines(fn, lines) {
    const { facts, functions } = this.#profile;
    const sides = facts.base ? [BASE, TEST] : [TEST];
    const highest = [BASE, TEST].map(side =>
      lines.reduce((most, line) => Math.max(most, line.counts[side]), 1),
    );
    const last = lines.reduce((most, line) => Math.max(most, line.number), 0);
    const widthFor = text => `calc(${Math.max(text.length, "Before".length)}ch + 20px)`;
    this.pane.style.setProperty("--count-width", widthFor(grouped(Math.max(...highest))));
    this.pane.style.setProperty("--number-width", widthFor(String(last)));
    const cell = (kind, content, style) => element("div", { role: "cell", class: kind, style }, content);
    const countCell = (count, side) =>
      count < 0
        ? cell("count")
        : cell(
            count ? "count" : "count quiet",
            grouped(count),
            `--fill: ${60 * Math.sqrt(count / highest[side])}%`,
          );
    const callsOf = line =>
      leaders(line.calls, call => call.counts[TEST], Infinity).map(call =>
        element(
          "span",
          { class: "call" },
          "→ ",
          functionLink(functions[call.callee], NEIGHBOUR_LETTERS),
          ` ${grouped(call.counts[TEST])}`,
        ),
      );
    for (const line of lines) {
      line.row = element(
        "div",
        { role: "row", class: line.followsGap ? "line parted" : "line" },
        sides.map(side => countCell(line.counts[side], side)),
        cell("number", String(line.number)),
        cell("code", [line.text, callsOf(line)]),
      );
    }

    const heading = (kind, title) => element("div", { role: "columnheader", class: kind }, title);
    const blocks = [];
    for (let first = 0; first < lines.length; first += LINES_PER_BLOCK) {
      const rows = lines.slice(first, first + LINES_PER_BLOCK).map(line => line.row);
      const style = `contain-intrinsic-height: auto ${rows.length * LINE_HEIGHT}px`;
      blocks.push(element("div", { role: "rowgroup", class: "block", style }, rows));
    }
    fill(
      this.pane,
      lines.length > 0 &&
        element(
          "div",
          { role: "row", class: "line heading" },
          (facts.base ? ["Before", "After"] : ["Count"]).map(title => heading("count", title)),
          heading("number", fn.file ? "Line" : facts.test.probes ? "Probe" : "Offset"),
          heading("code", fn.file?.found ? "Source" : "Calls"),
        ),
      blocks,
    );
    this.pane.scrollTop = 0;
  }

  #goTo(line) {
    this.pane.querySelector(".marked")?.classList.remove("marked");
    line.row.classList.add("marked");
    line.row.scrollIntoView({ block: "center" });
  }
}
