// The pieces of which the health and the changes are made.

/** A line breaks between the words of a command rather than at a hyphen. */
const commandLine = words =>
  element(
    "code",
    {},
    words.map((word, i) => [i > 0 && " ", element("span", { class: "word" }, word)]),
  );

/** A figure, a word for it, what it means and, if something is wrong, what to do. */
function verdictCard({ title, tone, word, figure, meaning, remedy, command }) {
  return element(
    "div",
    { class: `card verdict ${tone}` },
    element("h2", {}, title, word && toned(tone, word)),
    element("div", { class: "figure" }, figure),
    element("p", { class: "quiet" }, meaning),
    remedy && element("p", { class: "remedy" }, remedy, command && commandLine(command)),
  );
}

/** One bar, of parts with a label, a tone and a number of samples. */
function sharesCard(title, shares) {
  const all = shares.reduce((sum, part) => sum + part.samples, 0);
  const present = shares.filter(part => part.samples > 0);
  return element(
    "div",
    { class: "card" },
    element("h2", {}, title),
    element(
      "div",
      { class: "shares" },
      present.map(part =>
        element("span", { class: part.tone, style: `flex: ${(100 * part.samples) / all}` }),
      ),
    ),
    element(
      "div",
      { class: "legend" },
      present.map(part =>
        element(
          "span",
          { class: part.tone },
          element("span", { class: "swatch" }),
          `${part.label} ${percent(part.samples / all)}`,
        ),
      ),
    ),
  );
}

/** Null if there are no `items`. `cells` gives an item's row, and `isCut` says that there may be more. */
function listCard({ title, meaning, headings, items, cells, isCut }) {
  const SHOWN_AT_FIRST = 8;
  if (items.length === 0) return null;
  const rows = items.map((item, i) =>
    element(
      "tr",
      { hidden: i >= SHOWN_AT_FIRST },
      cells(item).map(cell => element("td", {}, cell)),
    ),
  );
  const toggleLabel = isOpen =>
    isOpen ? "Show fewer" : `Show ${isCut ? "the first" : "all"} ${items.length}`;
  const toggle = button(toggleLabel(false), () => {
    const opens = rows.at(-1).hidden;
    for (const row of rows.slice(SHOWN_AT_FIRST)) row.hidden = !opens;
    toggle.textContent = toggleLabel(opens);
  });
  return element(
    "div",
    { class: "card" },
    element("h2", {}, title),
    element("p", { class: "quiet" }, meaning),
    element(
      "table",
      {},
      element(
        "tr",
        {},
        headings.map(heading => element("th", { scope: "col" }, heading)),
      ),
      rows,
    ),
    items.length > SHOWN_AT_FIRST && toggle,
  );
}

/** A function of `facts`, and then its callers from the innermost on. */
function placeOf(profile, item) {
  const SHOWN_CALLERS = 3;
  const hosts = item.inlined_into ?? [];
  const context = (hosts.at(-1) ?? item).context ?? [];
  const callers = [
    ...hosts.map(host => [" in ", host]),
    ...context.toReversed().map(caller => [" from ", caller]),
  ];
  return [
    profile.linkTo(item),
    callers
      .slice(0, SHOWN_CALLERS)
      .map(([word, caller]) => [quiet(word), profile.linkTo(caller, NEIGHBOUR_LETTERS)]),
    callers.length > SHOWN_CALLERS && quiet(` and ${grouped(callers.length - SHOWN_CALLERS)} more`),
  ];
}

/** A path as one operand for a shell. */
function shellWord(path) {
  const word = path.startsWith("-") ? `./${path}` : path;
  return /^[\w./+@:,=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The `count` items with the highest scores above 0. */
function leaders(items, score, count) {
  return items
    .filter(item => score(item) > 0)
    .sort((a, b) => score(b) - score(a))
    .slice(0, count);
}
