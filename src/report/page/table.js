// The table of functions. Only the rows in sight exist as elements.

const ROW_HEIGHT = 28,
  CELL_PADDING = 8;

/** A column sorts by its `value`, and shows its `content`, for which a name has so many letters of room. */
function tableColumns(profile) {
  const { facts } = profile;
  const highest = value => profile.profiled.reduce((most, fn) => Math.max(most, value(fn)), 0);
  const figure = (title, hint, value, content, widest) => ({
    title,
    width: `calc(${Math.max(`${title} ↓`.length, widest.length)}ch + ${2 * CELL_PADDING}px)`,
    hint,
    value,
    content,
  });
  const count = (title, hint, value) =>
    figure(title, hint, value, fn => grouped(value(fn)), grouped(highest(value)));
  const share = (title, hint, counts, side = TEST) => {
    const value = fn => profile.share(counts(fn), side);
    const content = fn => (facts.base && !fn.copies[side] && !value(fn) ? quiet("–") : percent(value(fn), 2));
    return { ...figure(title, hint, value, content, "100.00%"), fullBar: highest(value) };
  };
  const density = fn => ratio(fn.self[TEST], fn.records);
  const densityOf = fn => densityText(density(fn), facts.density.threshold);
  const isThin = fn => profile.isHot(fn) && density(fn) < facts.density.threshold;
  const change = fn => profile.change(fn.self);
  return [
    {
      title: "Function",
      width: "minmax(220px, 5fr)",
      isText: true,
      value: fn => fn.name,
      content: (fn, room) => element("span", { class: "name", title: fn.fullName }, abridge(fn.name, room)),
    },
    facts.base && share("Before", "Its own share of the first profile", fn => fn.self, BASE),
    share("Self", "The share of its own records, in all copies", fn => fn.self),
    facts.base &&
      figure("Points", "The change of its own share", change, fn => points(change(fn)), "+100.00"),
    !facts.test.bolt && share("Total", "With its inlinees and, in contexts, its callees", fn => fn.total),
    count("Samples", "The sum of its own counts", fn => fn.self[TEST]),
    count("Entries", "How often it was entered; an estimate where it is inlined", fn => fn.entries),
    figure(
      "Density",
      "The mean of its own counts",
      density,
      fn => (isThin(fn) ? toned("warn", `low ${densityOf(fn)}`) : densityOf(fn)),
      densityText(highest(density)),
    ),
    !facts.test.bolt && count("Copies", "On its own, inlined or in a context", fn => fn.copies[TEST]),
    facts.staleness &&
      figure(
        "Stale",
        "The share of its samples that do not fit",
        fn => fn.stale,
        fn => (fn.stale > 0 ? toned("warn", percent(fn.stale)) : quiet(fn.stale < 0 ? "–" : percent(0))),
        "100.0%",
      ),
    profile.profiled.some(fn => fn.file) && {
      title: "File",
      width: "minmax(150px, 1fr)",
      isText: true,
      value: fn => fn.file?.path ?? "",
      content: ({ file, line }) =>
        file && element("span", { class: "quiet", title: file.path }, `${file.name}:${line}`),
    },
  ].filter(Boolean);
}

class TableView {
  #profile;
  #columns;
  #order; // { column, isAscending }
  #sorted;
  #rows;
  #matches = null;
  #current = 0;
  pane = byId("table");

  constructor(profile) {
    this.#profile = profile;
    this.#columns = tableColumns(profile);
    this.pane.style.setProperty("--columns", this.#columns.map(column => column.width).join(" "));
    this.pane.style.setProperty("--row", `${ROW_HEIGHT}px`);
    this.pane.style.setProperty("--padding", `${CELL_PADDING}px`);
    for (const column of this.#columns) {
      column.header = element(
        "div",
        { role: "columnheader", class: column.isText && "text", title: column.hint },
        button(column.title, () => this.#sortBy(column)),
      );
    }
    fill(
      byId("table-head"),
      this.#columns.map(column => column.header),
    );
    byId("table-hot").onchange = () => this.filter(this.#matches);
    this.pane.onscroll = () => this.show();
    new ResizeObserver(() => this.show()).observe(this.pane);
    const page = () => Math.floor(this.pane.clientHeight / ROW_HEIGHT) - 1;
    onKeys(this.pane, {
      ArrowUp: () => this.#moveTo(this.#current - 1),
      ArrowDown: () => this.#moveTo(this.#current + 1),
      PageUp: () => this.#moveTo(this.#current - page()),
      PageDown: () => this.#moveTo(this.#current + page()),
      Home: () => this.#moveTo(0),
      End: () => this.#moveTo(Infinity),
      Enter: () => this.#open(this.#current),
    });
    this.#sortBy(this.#columns.find(column => column.title === "Self"));
  }

  show() {
    const first = Math.floor(this.pane.scrollTop / ROW_HEIGHT);
    const inSight = this.#rows.slice(first, first + Math.ceil(this.pane.clientHeight / ROW_HEIGHT));
    const room = Math.floor((this.#columns[0].header.clientWidth - 2 * CELL_PADDING) / letterWidth(12.5));
    fill(
      byId("table-rows"),
      inSight.map((fn, i) => this.#row(fn, first + i, room)),
    );
    this.pane.setAttribute("aria-activedescendant", `row-${this.#current}`);
  }

  filter(matches) {
    const onlyHot = byId("table-hot").checked;
    this.#matches = matches;
    this.#rows = this.#sorted.filter(
      fn => (!matches || matches[fn.index]) && (!onlyHot || this.#profile.isHot(fn)),
    );
    const samples = this.#rows.reduce((sum, fn) => sum + fn.self[TEST], 0);
    fill(
      byId("table-count"),
      `${grouped(this.#rows.length)} of ${counted(this.#sorted.length, "function")}, ` +
        `with ${percent(samples / this.#profile.samples[TEST])} of the samples`,
    );
    this.pane.setAttribute("aria-rowcount", this.#rows.length + 1);
    byId("table-rows").style.height = `${this.#rows.length * ROW_HEIGHT}px`;
    this.#moveTo(0);
  }

  #sortBy(column) {
    const isAscending = this.#order?.column === column ? !this.#order.isAscending : Boolean(column.isText);
    this.#order?.column.header.removeAttribute("aria-sort");
    this.#order = { column, isAscending };
    column.header.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
    const keys = this.#profile.functions.map(column.value),
      sign = isAscending ? 1 : -1;
    this.#sorted = this.#profile.profiled.toSorted(
      ({ index: a }, { index: b }) => sign * ((keys[a] > keys[b]) - (keys[a] < keys[b])),
    );
    this.filter(this.#matches);
  }

  #moveTo(position) {
    this.#current = clamp(position, 0, this.#rows.length - 1);
    // The heading hides one row.
    reveal(this.pane, this.#current * ROW_HEIGHT, (this.#current + 2) * ROW_HEIGHT);
    this.show();
  }

  #open(position) {
    this.#current = position;
    if (this.#rows[position]) location.hash = addressOf(this.#rows[position]);
  }

  #row(fn, position, room) {
    const cell = column =>
      element(
        "div",
        {
          role: "gridcell",
          class: column.isText ? "text" : column.fullBar > 0 && "bar",
          style: column.fullBar > 0 && `--fill: ${(100 * column.value(fn)) / column.fullBar}%`,
        },
        column.content(fn, room),
      );
    return element(
      "div",
      {
        id: `row-${position}`,
        role: "row",
        "aria-rowindex": position + 2,
        "aria-selected": String(position === this.#current),
        style: `top: ${position * ROW_HEIGHT}px`,
        onclick: () => this.#open(position),
      },
      this.#columns.map(cell),
    );
  }
}
