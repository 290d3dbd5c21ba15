// Shows the view that the address names, so that links and the browser's history work.
//
// A view is made when it is first shown. It has a `pane` that takes the focus, and may have `show(argument)`
// and `filter(matches)`.

class Page {
  #profile;
  #kinds;
  #views = new Map();
  #queries = new Map(); // by view: what it was last filtered by
  #name;
  #search = byId("search");

  constructor(profile) {
    const { facts } = profile;
    this.#profile = profile;
    this.#kinds = new Map([
      ["health", HealthView],
      ...(facts.base ? [["changes", ChangesView]] : []),
      ["flame", FlameView],
      ["functions", TableView],
      ["source", SourceView],
    ]);
    this.#introduce();
    addEventListener("hashchange", () => this.open(location.hash).catch(giveUp));
    addEventListener("keydown", event => this.#takeShortcut(event));
    prefersDark.onchange = () => this.#view.show?.();
    byId("theme").onclick = () => {
      document.documentElement.dataset.theme = isDark() ? "light" : "dark";
      this.#view.show?.();
    };
    this.#search.oninput = () => (this.#view.filter ? this.#filter() : location.assign("#functions"));
    onKeys(this.#search, { Enter: () => this.#view.pane.focus(), ArrowDown: () => this.#view.pane.focus() });
  }

  get #view() {
    return this.#views.get(this.#name);
  }

  /** Leaves the address in the body's `data-shown` once the view is complete. */
  async open(address) {
    const [wanted, argument] = address.slice(1).split("/");
    const name = this.#kinds.has(wanted) ? wanted : "health";
    this.#name = name;
    for (const section of document.querySelectorAll("section"))
      section.hidden = section.id !== `view-${name}`;
    for (const tab of document.querySelectorAll("nav a"))
      tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
    if (!this.#view) this.#views.set(name, new (this.#kinds.get(name))(this.#profile));
    this.#filter();
    if (document.activeElement !== this.#search) this.#view.pane.focus({ focusVisible: false });
    await this.#view.show?.(Number(argument));
    document.body.dataset.shown = address;
  }

  #introduce() {
    const { facts, profiled, samples } = this.#profile,
      { test } = facts;
    const paths = [facts.base?.path, test.path].filter(Boolean);
    const names = paths.map(path => path.split("/").at(-1));
    const title = (names[0] === names[1] ? paths : names).join(" → ");
    document.title = `${title} – pgokit report`;
    fill(byId("title"), element("span", { title: paths.join(" → ") }, title));
    fill(
      byId("summary"),
      [
        test.format,
        !test.bolt && (test.probes ? "probes" : "lines") + (test.contexts ? " in contexts" : ""),
        test.preinlined && "pre-inlined",
        counted(profiled.length, "function"),
        counted(samples[TEST], "sample"),
      ]
        .filter(Boolean)
        .join(" · "),
    );
    for (const tab of document.querySelectorAll("nav a")) tab.hidden = !this.#kinds.has(tab.hash.slice(1));
  }

  #filter() {
    const query = this.#search.value;
    if (!this.#view.filter || query === (this.#queries.get(this.#name) ?? "")) return;
    this.#queries.set(this.#name, query);
    this.#view.filter(this.#profile.search(query));
  }

  #takeShortcut(event) {
    if (event.target === this.#search || event.ctrlKey || event.metaKey || event.altKey) return;
    const name = [...this.#kinds.keys()][Number(event.key) - 1];
    if (name) {
      location.hash = `#${name}`;
    } else if (event.key === "/") {
      event.preventDefault();
      this.#search.focus();
      this.#search.select();
    }
  }
}

function giveUp(error) {
  byId("notice").hidden = false;
  fill(
    byId("notice"),
    `The report cannot be shown. The file may be cut short, or the browser too old. (${error})`,
  );
  throw error;
}

try {
  fill(byId("notice"), "Loading…");
  const page = new Page(await Profile.load());
  byId("notice").hidden = true;
  await page.open(location.hash);
} catch (error) {
  giveUp(error);
}
