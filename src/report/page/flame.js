// The flame graph, callers above callees and the heaviest on the left.
// Only frames that are in sight and wider than a pixel are drawn, so its cost does not grow with the profile.

const FRAME_HEIGHT = 22,
  MIN_FRAME_WIDTH = 2,
  LEADING_FRAME_WIDTH = 100,
  REST_WIDTH = 100;
const HUES = { called: 24, inlined: 178, match: 285, hotter: 6, colder: 215 };

/** `strength`, from 0 to 1, leads from grey to the full colour. */
function frameColour(hue, strength) {
  return isDark()
    ? `hsl(${hue} ${62 * strength}% ${25 + 9 * strength}%)`
    : `hsl(${hue} ${(hue === HUES.inlined ? 55 : 92) * strength}% ${90 - 16 * strength}%)`;
}

class FlameView {
  #profile;
  #stacks;
  #side = TEST;
  #zoomed = { stack: 0 }; // with `skipped`, only the callees after so many fill the width
  #selected = 0;
  #matches = null;
  #callees = new Map();
  #frames = []; // those that were last laid out
  #canvas = byId("flame-canvas");
  pane = byId("flame");

  constructor(profile) {
    this.#profile = profile;
    this.#stacks = profile.stacks;
    byId("flame-sides").hidden = !profile.facts.base;
    byId("flame-side").onchange = event => this.#takeSide(Number(event.target.value));
    byId("flame-reset").onclick = () => this.#zoom({ stack: 0 });
    this.#canvas.onclick = event => {
      const frame = this.#frameAt(event);
      if (frame) this.#zoom(frame);
      this.#showTip(event);
    };
    this.#canvas.onmousemove = event => this.#showTip(event);
    this.#canvas.onmouseleave = () => (byId("flame-tip").hidden = true);
    this.pane.onscroll = () => this.#paint();
    new ResizeObserver(() => this.show()).observe(this.pane);
    onKeys(this.pane, {
      ArrowUp: () => this.#select(this.#stacks.caller[this.#selected]),
      ArrowDown: () => this.#select(this.#calleesOf(this.#selected)[0]),
      ArrowLeft: () => this.#select(this.#sibling(-1)),
      ArrowRight: () => this.#select(this.#sibling(+1)),
      Enter: () => this.#zoom({ stack: this.#selected }),
      Escape: () => this.#zoom({ stack: 0 }),
      s: () => this.#selected && location.assign(addressOf(this.#functionOf(this.#selected))),
    });
  }

  show() {
    const legend = this.#profile.facts.base ? ["hotter", "colder"] : ["called", "inlined"];
    fill(
      byId("flame-legend"),
      legend.map(kind =>
        element(
          "span",
          {},
          element("span", { class: "swatch", style: `background: ${frameColour(HUES[kind], 1)}` }),
          kind,
        ),
      ),
    );
    fill(byId("flame-detail"), this.#describe(this.#selected));
    this.#layOut();
    this.#paint();
  }

  filter(matches) {
    this.#matches = matches;
    const { owner, end, length } = this.#stacks;
    let samples = 0;
    for (let i = 1; matches && i < length; ) {
      if (matches[owner[i]]) samples += this.#weight(i);
      i = matches[owner[i]] ? end[i] : i + 1;
    }
    fill(
      byId("flame-matches"),
      matches && `Matches hold ${percent(samples / this.#weight(0))} of the samples`,
    );
    this.#paint();
  }

  // The tree

  #weight(stack) {
    return this.#stacks.total[this.#side][stack];
  }

  #totals(stack) {
    return this.#stacks.total.map(side => side[stack]);
  }

  #functionOf(stack) {
    return this.#profile.functions[this.#stacks.owner[stack]];
  }

  #calleesOf(stack) {
    if (!this.#callees.has(stack)) {
      const { end } = this.#stacks,
        callees = [];
      for (let i = stack + 1; i < end[stack]; i = end[i]) if (this.#weight(i) > 0) callees.push(i);
      this.#callees.set(
        stack,
        callees.sort((a, b) => this.#weight(b) - this.#weight(a)),
      );
    }
    return this.#callees.get(stack);
  }

  #sibling(step) {
    if (this.#selected === 0) return undefined;
    const siblings = this.#calleesOf(this.#stacks.caller[this.#selected]);
    return siblings[siblings.indexOf(this.#selected) + step];
  }

  // Moving about

  #takeSide(side) {
    this.#side = side;
    this.#callees.clear();
    this.#zoom({ stack: 0 });
    this.filter(this.#matches);
  }

  #zoom({ stack, skipped }) {
    this.#zoomed = { stack, skipped };
    this.#layOut();
    this.#select(stack);
  }

  /** The zoom follows the selection where that would be out of sight. */
  #select(stack) {
    if (stack === undefined) return;
    if (!this.#frames.some(frame => frame.stack === stack && !frame.isRest)) {
      const caller = this.#stacks.caller[stack];
      this.#zoomed = { stack: caller, skipped: this.#calleesOf(caller).indexOf(stack) };
    }
    this.#selected = stack;
    this.show();
    const top = this.#stacks.depth[stack] * FRAME_HEIGHT;
    reveal(this.pane, top, top + 2 * FRAME_HEIGHT);
  }

  #frameAt({ offsetX, offsetY }) {
    const depth = Math.floor((offsetY + this.pane.scrollTop) / FRAME_HEIGHT);
    const isHit = frame => frame.depth === depth && frame.x <= offsetX && offsetX < frame.x + frame.width;
    return this.#frames.find(isHit);
  }

  #describe(stack) {
    const profile = this.#profile,
      totals = this.#totals(stack);
    if (stack === 0) return `All: ${counted(this.#weight(0), "sample")}`;
    return [
      functionLink(this.#functionOf(stack)),
      quiet(this.#stacks.isInlined[stack] ? " inlined · " : " · "),
      `${percent(profile.share(totals, this.#side), 2)} · ${counted(this.#weight(stack), "sample")}`,
      `, ${grouped(this.#stacks.self[this.#side][stack])} its own`,
      profile.facts.base && [" · ", points(profile.change(totals)), " points"],
    ];
  }

  #showTip(event) {
    const GAP = 14,
      tip = byId("flame-tip"),
      frame = this.#frameAt(event);
    tip.hidden = !frame;
    this.#canvas.style.cursor = tip.hidden ? "" : "pointer";
    if (tip.hidden) return;
    fill(tip, frame.isRest ? `${this.#labelOf(frame)}: click to show them` : this.#describe(frame.stack));
    tip.style.left = "0";
    tip.style.left = `${Math.min(event.clientX + GAP, innerWidth - tip.offsetWidth - GAP)}px`;
    tip.style.top = `${Math.min(event.clientY + GAP, innerHeight - tip.offsetHeight - GAP)}px`;
  }

  // Drawing

  /** In a zoom into thousands of small callees, the first few are widened and the others stay the rest. */
  #scale(width) {
    const { stack, skipped } = this.#zoomed;
    if (skipped === undefined) return width / this.#weight(stack);
    const callees = this.#calleesOf(stack).slice(skipped);
    const weight = callees.reduce((sum, callee) => sum + this.#weight(callee), 0);
    return Math.max(width / weight, LEADING_FRAME_WIDTH / this.#weight(callees[0]));
  }

  /** Adds the callees from `skipped` on. Those too narrow become one frame, the rest, which can be zoomed into. */
  #layOutCallees(frame, skipped, scale) {
    const callees = this.#calleesOf(frame.stack),
      depth = frame.depth + 1,
      end = frame.x + frame.width;
    let { x } = frame;
    for (; skipped < callees.length; skipped++) {
      const stack = callees[skipped],
        width = this.#weight(stack) * scale;
      const reserve = frame.isWidened && skipped + 1 < callees.length ? REST_WIDTH : 0;
      if (width < MIN_FRAME_WIDTH || (reserve && x > frame.x && x + width > end - reserve)) break;
      this.#frames.push({ stack, depth, x, width });
      x += width;
    }
    let width = 0;
    for (let i = skipped; i < callees.length; i++) width += this.#weight(callees[i]) * scale;
    if (width >= MIN_FRAME_WIDTH)
      this.#frames.push({
        stack: frame.stack,
        skipped,
        depth,
        x,
        width: Math.min(width, end - x),
        isRest: true,
      });
  }

  #layOut() {
    const { depth, caller } = this.#stacks,
      { stack: top, skipped } = this.#zoomed;
    const width = this.pane.clientWidth,
      scale = this.#scale(width);
    this.#frames = [{ stack: top, depth: depth[top], x: 0, width, isWidened: skipped !== undefined }];
    for (const frame of this.#frames)
      if (!frame.isRest) this.#layOutCallees(frame, frame.isWidened ? skipped : 0, scale);
    byId("flame-extent").style.height = `${(this.#frames.at(-1).depth + 1) * FRAME_HEIGHT}px`;
    for (let stack = top; stack !== 0; ) {
      stack = caller[stack];
      this.#frames.push({ stack, depth: depth[stack], x: 0, width, isAboveZoom: true });
    }
  }

  #colourOf({ stack, isRest, isAboveZoom }) {
    if (stack === 0 || isRest || isAboveZoom) return frameColour(0, 0);
    const profile = this.#profile,
      { owner, isInlined } = this.#stacks;
    if (this.#matches) return frameColour(HUES.match, Number(this.#matches[owner[stack]]));
    if (profile.facts.base) {
      const totals = this.#totals(stack),
        change = profile.change(totals);
      const larger = Math.max(profile.share(totals, BASE), profile.share(totals, TEST));
      return frameColour(change > 0 ? HUES.hotter : HUES.colder, Math.sqrt(Math.abs(change) / larger));
    }
    // Each function has a shade of its own, so that it can be followed.
    const shade = ((owner[stack] * 0.618) % 1) - 0.5;
    return isInlined[stack]
      ? frameColour(HUES.inlined, 0.8 + 0.4 * shade)
      : frameColour(HUES.called + 20 * shade, 1);
  }

  #labelOf({ stack, skipped, isRest }) {
    if (isRest) return `${grouped(this.#calleesOf(stack).length - skipped)} more`;
    return stack === 0 ? "all" : this.#functionOf(stack).name;
  }

  #paint() {
    const PADDING = 5,
      FONT_SIZE = 12,
      { clientWidth, clientHeight, scrollTop } = this.pane,
      canvas = this.#canvas;
    canvas.width = clientWidth * devicePixelRatio;
    canvas.height = clientHeight * devicePixelRatio;
    canvas.style.cssText = `width: ${clientWidth}px; height: ${clientHeight}px`;
    const style = getComputedStyle(this.pane),
      context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = monospace(FONT_SIZE);
    context.textBaseline = "middle";
    context.strokeStyle = style.color;
    const letter = letterWidth(FONT_SIZE);
    for (const frame of this.#frames) {
      const y = frame.depth * FRAME_HEIGHT - scrollTop;
      if (y < -FRAME_HEIGHT || y > clientHeight) continue;
      context.fillStyle = this.#colourOf(frame);
      context.beginPath();
      context.roundRect(frame.x + 0.5, y + 0.5, frame.width - 1, FRAME_HEIGHT - 1, 3);
      context.fill();
      if (frame.stack === this.#selected && frame.stack !== 0 && !frame.isRest) context.stroke();
      const room = Math.floor((frame.width - 2 * PADDING) / letter);
      if (room < 3) continue;
      context.fillStyle = style.color;
      context.fillText(
        abridge(this.#labelOf(frame), room),
        frame.x + PADDING,
        y + FRAME_HEIGHT / 2 + 1,
        frame.width - 2 * PADDING,
      );
    }
  }
}
