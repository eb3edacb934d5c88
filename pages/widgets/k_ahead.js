// Lets the map of clusters follow the slider at once, also while it is dragged. The page's own run comes after, and draws the same.
// pages/views/clusters/overview.py gives the drawings.

const PREFETCHED = [1, -1, 2, -2];
const SETTLING_MS = 150;

class Follower {
  constructor() {
    Object.assign(this, { drawings: new Map(), originals: new Map() });
  }

  get slider() {
    return document.querySelector(".st-key-url-k :is([role=slider], input[type=range])");
  }

  get k() {
    return Number(this.slider?.getAttribute("aria-valuenow") ?? this.slider?.value);
  }

  drawing(k) {
    if (!this.drawings.has(k)) {
      const query = new URLSearchParams({ k, context: this.data.context });
      const asked = fetch(`${this.data.path}?${query}`, { method: "POST" });
      this.drawings.set(k, asked.then((response) => response.json()).catch(() => null));
    }
    return this.drawings.get(k);
  }

  async follow() {
    const { k, drawings } = this;
    if (!k || k === this.shown) return;
    this.shown = k;
    const drawing = await this.drawing(k);
    if (k !== this.shown || drawings !== this.drawings) return;
    if (drawing) this.draw(drawing);
    else this.restore();
    this.prefetch();
  }

  draw({ traces, parts }) {
    const plot = document.querySelector(".st-key-figure-cluster-map .js-plotly-plot");
    if (!plot?.layout) return;
    for (const [selector, markup] of Object.entries(parts)) {
      const part = document.querySelector(`.st-key-cluster-overview ${selector}`);
      if (part && !this.originals.has(part)) this.originals.set(part, part.innerHTML);
      if (part) part.innerHTML = markup;
    }
    this.plotted ??= { plot, traces: plot.data };
    window.Plotly.react(plot, structuredClone(traces), plot.layout);
  }

  // Streamlit redraws an element only when its own content for it changes, so it must find what it left.
  restore() {
    for (const [part, markup] of this.originals) part.innerHTML = markup;
    this.originals.clear();
    if (this.plotted?.plot.isConnected) window.Plotly.react(this.plotted.plot, this.plotted.traces, this.plotted.plot.layout);
    this.plotted = null;
  }

  prefetch() {
    clearTimeout(this.waiting);
    this.waiting = setTimeout(async () => {
      for (const step of PREFETCHED) await this.drawing(this.shown + step);
    }, SETTLING_MS);
  }

  // The page has been drawn for `data.k`.
  show(data) {
    if (data.context !== this.data?.context) this.drawings = new Map();
    if (data.context !== this.data?.context || data.k !== this.data.k) {
      Object.assign(this, { shown: data.k, plotted: null, originals: new Map() });
    }
    this.data = data;
    this.prefetch();
  }
}

export default function ({ data, parentElement }) {
  const follower = (parentElement.follower ??= new Follower());
  follower.show(data);
  follower.observer?.disconnect();
  follower.observer = new MutationObserver(() => follower.follow());
  // Streamlit may not have drawn the slider yet, or may replace it.
  follower.observer.observe(document.body, { subtree: true, attributeFilter: ["aria-valuenow", "aria-valuetext", "value"] });
  follower.follow();
  return () => follower.observer.disconnect();
}
