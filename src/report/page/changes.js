// What differs between two profiles. All is in shares, so the length of the recordings does not matter.

function vennCard(title, { overlap, shared, only_base, only_test }) {
  return verdictCard({
    title,
    tone: "neutral",
    figure: percent(overlap),
    meaning: `${grouped(shared)} in both, ${grouped(only_base)} only before, ${grouped(only_test)} only after.`,
  });
}

function trendList(profile, title, sign) {
  const ROUNDING = 1e-12,
    { list_limit: limit, renamed } = profile.facts;
  const items = leaders(profile.profiled, fn => sign * profile.change(fn.self) - ROUNDING, limit);
  const shareText = (fn, side) => (fn.copies[side] ? percent(profile.share(fn.self, side), 2) : "–");
  return listCard({
    title,
    meaning: [
      "The share of each function's own samples, wherever it was inlined or called from.",
      renamed > 0 && ` It follows ${counted(renamed, "renamed function")}, unlike the figures above.`,
    ],
    headings: ["Function", "Before", "After", "Points"],
    items,
    cells: fn => [
      functionLink(fn),
      shareText(fn, BASE),
      shareText(fn, TEST),
      points(profile.change(fn.self)),
    ],
    isCut: items.length === limit,
  });
}

class ChangesView {
  constructor(profile) {
    const { changes, list_limit } = profile.facts;
    const shareText = side => (side ? percent(side.share, 2) : "–");
    this.pane = byId("view-changes");
    fill(
      this.pane,
      element(
        "div",
        { class: "cards" },
        verdictCard({
          title: "Similarity",
          tone: "cool",
          figure: percent(changes.similarity),
          meaning: changes.moved.length
            ? "It falls when the workload drifts, and when the code changes."
            : "No function moved.",
        }),
        vennCard("Overlap of functions", changes.functions),
        vennCard("Overlap of hot functions", changes.hot_functions),
        vennCard("Overlap of hot blocks", changes.hot_blocks),
      ),
      trendList(profile, "Hotter", +1),
      trendList(profile, "Colder", -1),
      listCard({
        title: "Moved most",
        meaning: "Functions with their inlinees. A shift from one line to another counts too.",
        headings: ["Function", "Moved", "Before", "After", "Similarity"],
        items: changes.moved,
        cells: item => [
          placeOf(profile, item),
          percent(item.moved, 2),
          shareText(item.base),
          shareText(item.test),
          percent(item.similarity),
        ],
        isCut: changes.moved.length === list_limit,
      }),
    );
  }
}
