// Decodes the parts that report.c encodes. Counts above 2^53 lose their last digits.

/** The indices of pairs, as in enum pgo_side. */
const BASE = 0,
  TEST = 1;

const parts = Object.groupBy(document.querySelectorAll("[data-part]"), part => part.dataset.part);

function unpack(part) {
  const text = atob(part.textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

/** Reads ULEB128 numbers. */
class Numbers {
  static async of(part) {
    return new Numbers(new Uint8Array(await unpack(part).arrayBuffer()));
  }

  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  get hasMore() {
    return this.at < this.bytes.length;
  }

  next() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }
}

function readFunctions(nameChapters, figureChapters, files) {
  const lines = nameChapters.join("").split("\n");
  const functions = [];
  for (const figures of figureChapters) {
    while (figures.hasMore) {
      const index = functions.length;
      const name = lines[3 * index];
      const fullName = lines[3 * index + 1] || name;
      functions.push({
        index,
        name,
        fullName,
        symbol: lines[3 * index + 2] || fullName,
        isListed: figures.next(),
        copies: [figures.next(), figures.next()],
        records: figures.next(),
        maxCount: figures.next(),
        entries: figures.next(),
        stale: (figures.next() - 1) / 1000, // negative if it was not checked
        successor: figures.next(),
        file: files[figures.next() - 1],
        line: figures.next(),
        self: [0, 0],
        total: [0, 0],
      });
    }
  }
  return functions;
}

/** The tree as columns. Stack 0 is the root, and the stacks after `i` and before `end[i]` are within it. */
function readStacks(numbers) {
  const columns = { owner: [-1], depth: [0], isInlined: [0], caller: [0], self: [[0], [0]] };
  const { owner, depth, isInlined, caller, self } = columns;
  const path = [0];
  for (let i = 1; numbers.hasMore; i++) {
    owner.push(numbers.next());
    depth.push(numbers.next());
    isInlined.push(numbers.next());
    self[BASE].push(numbers.next());
    self[TEST].push(numbers.next());
    caller.push(path[depth[i] - 1]);
    path[depth[i]] = i;
  }
  const total = self.map(side => new Float64Array(side));
  const end = new Uint32Array(owner.length);
  for (let i = owner.length - 1; i > 0; i--) {
    total[BASE][caller[i]] += total[BASE][i];
    total[TEST][caller[i]] += total[TEST][i];
    end[i] ||= i + 1;
    end[caller[i]] ||= end[i];
  }
  return { ...columns, total, end, length: owner.length };
}

/** A function's total counts only its outermost frames, so that recursion does not multiply it. */
function addUp(functions, stacks) {
  const countedUntil = new Uint32Array(functions.length);
  for (let i = 1; i < stacks.length; i++) {
    const fn = functions[stacks.owner[i]];
    const isOutermost = i >= countedUntil[fn.index];
    if (isOutermost) countedUntil[fn.index] = stacks.end[i];
    for (let side = BASE; side <= TEST; side++) {
      fn.self[side] += stacks.self[side][i];
      if (isOutermost) fn.total[side] += stacks.total[side][i];
    }
  }
}

function readMargin(numbers) {
  const ranges = Array.from({ length: numbers.next() }, () => [numbers.next(), numbers.next()]);
  const margin = { ranges, unplaced: numbers.next(), rows: [] };
  for (let left = numbers.next(); left > 0; left--) {
    // -1 stands for no callee, and for no record.
    const line = numbers.next(),
      callee = numbers.next() - 1;
    margin.rows.push({ line, callee, counts: [numbers.next() - 1, numbers.next() - 1] });
  }
  return margin;
}

/** The calls to a function, by the index of the caller. */
function readCalls(numbers) {
  const calls = new Map();
  for (let left = numbers.next(); left > 0; left--) {
    const caller = numbers.next();
    calls.set(caller, (calls.get(caller) ?? 0) + numbers.next());
  }
  return calls;
}

class Profile {
  static async load() {
    const [facts, index, stacks, names, figures] = await Promise.all([
      unpack(parts.facts[0]).json(),
      unpack(parts.index[0]).json(),
      Numbers.of(parts.stacks[0]),
      Promise.all(parts.names.map(part => unpack(part).text())),
      Promise.all(parts.figures.map(Numbers.of)),
    ]);
    const files = index.files.map((file, i) => ({
      ...file,
      path: file.path.replace(/\/(\.\/)+/g, "/"),
      name: file.path.split("/").at(-1),
      part: parts.source[i],
    }));
    return new Profile(facts, readFunctions(names, figures, files), readStacks(stacks), index.chapter_size);
  }

  #chapterSize;
  #bySymbol;
  #haystacks;

  /** In `facts`, density, staleness and verdicts are the JSON of `check`, and changes is that of `diff`. */
  constructor(facts, functions, stacks, chapterSize) {
    addUp(functions, stacks);
    this.facts = facts;
    this.functions = functions;
    this.stacks = stacks;
    this.samples = stacks.total.map(side => side[0]);
    /** Without those that are only called, or that only the binary names. */
    this.profiled = functions.filter(fn => fn.isListed);
    this.#chapterSize = chapterSize;
  }

  /** `counts` is a pair. */
  share(counts, side = TEST) {
    return ratio(counts[side], this.samples[side]);
  }

  change(counts) {
    return this.share(counts, TEST) - this.share(counts, BASE);
  }

  isHot(fn) {
    return fn.maxCount > 0 && fn.maxCount >= this.facts.density.hot_count;
  }

  /** A link to a function that `facts` names. Only there are control characters left as they are. */
  linkTo({ name, demangled = name }, room = NAME_LETTERS) {
    this.#bySymbol ??= new Map(this.functions.map(fn => [fn.symbol, fn]));
    const fn = this.#bySymbol.get(
      name.replace(/\p{Cc}/gu, letter => `\\x${letter.charCodeAt(0).toString(16).padStart(2, "0")}`),
    );
    return fn
      ? functionLink(fn, room)
      : element("span", { class: "name", title: demangled }, abridge(demangled, room));
  }

  /**
   * For each function, whether it has every word of the query; null if there are none. Only a word with a slash
   * is looked for in folders, whose names most functions share.
   */
  search(query) {
    const words = query.toLowerCase().match(/\S+/g);
    if (!words) return null;
    this.#haystacks ??= this.functions.map(fn =>
      `${fn.fullName} ${fn.symbol} ${fn.file?.name ?? ""}`.toLowerCase(),
    );
    const has = (fn, word) =>
      this.#haystacks[fn.index].includes(word) ||
      (word.includes("/") && fn.file?.path.toLowerCase().includes(word));
    return this.functions.map(fn => words.every(word => has(fn, word)));
  }

  margin(fn) {
    return this.#lookUp(parts.margins, fn, readMargin);
  }

  callsTo(fn) {
    return this.#lookUp(parts.calls, fn, readCalls);
  }

  async #lookUp(chapters, fn, read) {
    const numbers = await Numbers.of(chapters[Math.floor(fn.index / this.#chapterSize)]);
    for (let before = fn.index % this.#chapterSize; before > 0; before--) read(numbers);
    return read(numbers);
  }

  async linesOf(file) {
    file.lines ??= (await unpack(file.part).text()).split(/\r?\n/).slice(0, -1);
    return file.lines;
  }
}

const addressOf = fn => `#source/${fn.index}`;
const functionLink = (fn, room = NAME_LETTERS) =>
  element("a", { class: "name", href: addressOf(fn), title: fn.fullName }, abridge(fn.name, room));
