// Whether the compiler can trust the profile, and what to do if not.

/** Shares of the samples from which staleness and losses deserve a warning, and an alarm. */
const NOTICEABLE = 0.01,
  SERIOUS = 0.1;

/** With more of the samples outside the code than this, it is taken for another program. */
const FOREIGN = 0.9;

const toneOf = share => (share >= SERIOUS ? "bad" : share >= NOTICEABLE ? "warn" : "good");

function densityCard({ density, threshold }) {
  const card = { title: "Density", figure: densityText(density, threshold) };
  const meaning = `samples per record or more, in functions that hold 99% of the samples. ${threshold} is enough.`;
  if (density >= threshold) return verdictCard({ ...card, meaning, tone: "good", word: "Enough" });
  return verdictCard({
    ...card,
    meaning,
    tone: 2 * density < threshold ? "bad" : "warn",
    word: "Too low",
    remedy:
      `Record ${grouped(Math.ceil((10 * threshold) / density) / 10)} times as many samples: ` +
      "run for longer, or merge the profiles of several runs.",
  });
}

function stalenessCard(facts) {
  const checked = facts.staleness ?? facts.verdicts;
  const path = shellWord(facts.test.path);
  if (!checked) {
    return verdictCard({
      title: "Staleness",
      tone: "neutral",
      word: "Not checked",
      figure: "–",
      meaning: "The share of the samples that no longer fit the code.",
      remedy: `Name the binary to find out${facts.has_hashes ? ", and to see names instead of hashes" : ""}:`,
      command: ["pgokit report", path, "-b BINARY", "-o report.html"],
    });
  }
  const targets = facts.targets.length ? facts.targets : facts.binary ? [facts.binary] : [];
  const code = targets.length > 1 ? counted(targets.length, "target") : (targets[0] ?? "the new source");
  const share = checked.stale_percent / 100;
  const card = {
    title: "Staleness",
    tone: toneOf(share),
    word: share < NOTICEABLE ? "Fits" : "Stale",
    figure: percent(share),
    meaning: facts.test.bolt
      ? `of the samples that BOLT could use do not fit ${code}.`
      : `of the samples would be missed or misplaced in ${code}.`,
  };
  if (share < NOTICEABLE) return verdictCard(card);
  const { lost, unchecked, total } = checked.samples;
  if (facts.staleness && lost + unchecked > FOREIGN * total)
    return verdictCard({
      ...card,
      remedy: "Hardly any of its code is there. Name the program that was profiled.",
    });
  const extension = /\.\w+$/.exec(facts.test.path)?.[0] ?? "";
  const evidence = [
    ...(facts.test.bolt ? [["--old", "RECORDED_BINARY"]] : []),
    ...facts.evidence,
    ...targets.map(target => ["--new", target]),
  ].map(([option, operand]) => `${option} ${shellWord(operand)}`);
  return verdictCard({
    ...card,
    remedy: "Refresh the profile, which repairs all but what is lost:",
    command: ["pgokit refresh", path, ...evidence, `-o refreshed${extension}`],
  });
}

function lossesCard({ facts, samples }) {
  const leftOut = facts.conflicts.reduce((sum, conflict) => sum + conflict.samples, 0);
  const lost = facts.staleness?.samples.lost ?? facts.verdicts?.samples.ignored;
  const card = {
    title: "Losses",
    meaning: "of the samples are of code that is gone, or of another version of it.",
  };
  if (lost === undefined && !leftOut) {
    const meaning = "The share of the samples whose code is gone. This takes the binary too.";
    return verdictCard({ ...card, meaning, tone: "neutral", word: "Not checked", figure: "–" });
  }
  const share = Math.min(
    1,
    ratio((lost ?? 0) + leftOut, (facts.staleness?.samples.total ?? samples[TEST]) + leftOut),
  );
  return verdictCard({
    ...card,
    tone: toneOf(share),
    word: share === 0 ? "None" : share < NOTICEABLE ? "Few" : "Lost",
    figure: percent(share),
    remedy: share >= NOTICEABLE && "Record the current build, and merge only profiles of one build.",
  });
}

function stalenessLists(profile, staleness, list) {
  const { samples } = staleness;
  const cellsFor = (fate, remark) => item => [
    [profile.linkTo(item), remark?.(item)],
    grouped(item.samples[fate]),
    percent(ratio(item.samples[fate], samples.total)),
  ];
  const headings = ["Function", "Samples", "Share"];
  const tones = { unchanged: "good", moved: "warn", renamed: "cool", lost: "bad", unchecked: "neutral" };
  return [
    samples.unchanged < samples.total &&
      sharesCard(
        "Where the samples are in the new code",
        Object.entries(tones).map(([label, tone]) => ({ label, tone, samples: samples[label] })),
      ),
    list(staleness.losses, {
      title: "Lost samples",
      meaning: "The new code has no place for them. Only a new recording brings these functions up to date.",
      headings,
      cells: cellsFor("lost", item => quiet(item.found ? " parts of it" : " not found")),
    }),
    list(staleness.renames, {
      title: "Renamed functions",
      meaning: "The compiler misses them until the profile is refreshed.",
      headings,
      cells: cellsFor("total", item => [quiet(" is now "), profile.linkTo({ name: item.new_name })]),
    }),
    list(staleness.unchecked, {
      title: "Unchecked functions",
      meaning: "They are outside the code that was given. Add its other parts with --against.",
      headings,
      cells: cellsFor("unchecked"),
    }),
  ];
}

function verdictLists(profile, verdicts, list) {
  const states = {
    valid: { label: "valid", tone: "good" },
    stale: {
      label: "stale",
      tone: "warn",
      meaning: "Their counts do not fit their code. Refresh the profile.",
    },
    ignored: { label: "ignored", tone: "bad", meaning: "The binary has no such functions. Record it anew." },
    no_cfg: {
      label: "no CFG",
      tone: "cool",
      meaning: "BOLT cannot build their graphs, whatever the profile.",
    },
    unverified: {
      label: "unverified",
      tone: "neutral",
      meaning: "Only llvm-bolt can tell whether they fit.",
    },
  };
  const entries = Object.entries(states);
  return [
    sharesCard(
      "What BOLT makes of the samples",
      entries.map(([key, state]) => ({ ...state, samples: verdicts.samples[key] })),
    ),
    entries.map(
      ([key, { label, meaning }]) =>
        key !== "valid" &&
        list(
          verdicts.functions.filter(item => item.state === key),
          {
            title: `${counted(verdicts[key], "function")}: ${label}`,
            meaning,
            headings: ["Function", "Samples"],
            cells: item => [[profile.linkTo(item), quiet(` ${item.reason ?? ""}`)], grouped(item.samples)],
          },
        ),
    ),
  ];
}

function densityLists(profile, density, list) {
  const shape = {
    headings: ["Function", "Density", "Samples", "Records"],
    cells: part => [
      placeOf(profile, part),
      densityText(part.density, density.threshold),
      grouped(part.samples),
      grouped(part.records),
    ],
  };
  return [
    list(density.low_density_functions, {
      ...shape,
      title: "Thinly sampled hot functions",
      meaning:
        `Their own density is below ${density.threshold}; the hottest come first. A longer recording ` +
        "raises it. If one that matters stays low, the workload rarely reaches most of it.",
    }),
    list(density.low_density_inlinees, {
      ...shape,
      title: "Thinly sampled inlinees of hot functions",
      meaning:
        "The sparsest come first. Their branch weights are rough, which matters only if they should be hot.",
    }),
  ];
}

class HealthView {
  constructor(profile) {
    const { facts } = profile;
    const list = (items, card) =>
      listCard({ ...card, items: items.slice(0, facts.list_limit), isCut: items.length >= facts.list_limit });
    this.pane = byId("view-health");
    fill(
      this.pane,
      element(
        "div",
        { class: "cards" },
        densityCard(facts.density),
        stalenessCard(facts),
        lossesCard(profile),
      ),
      facts.staleness && stalenessLists(profile, facts.staleness, list),
      facts.verdicts && verdictLists(profile, facts.verdicts, list),
      list(facts.conflicts, {
        title: "Other versions of functions",
        meaning: "Samples with another checksum were left out. Refresh old profiles before merging them.",
        headings: ["Function", "Samples"],
        cells: item => [profile.linkTo(item), grouped(item.samples)],
      }),
      densityLists(profile, facts.density, list),
      listCard({
        title: "Hottest functions",
        meaning: "By their own samples, wherever they were inlined or called from.",
        headings: ["Function", "Samples", "Share"],
        items: leaders(profile.profiled, fn => fn.self[TEST], facts.list_limit),
        cells: fn => [functionLink(fn), grouped(fn.self[TEST]), percent(profile.share(fn.self))],
        isCut: profile.profiled.length > facts.list_limit,
      }),
    );
  }
}
