// Shows a mask's result before the page runs for it. pages/views/pruning/ahead.py gives the figures.

const RESTING_MS = 120;
const LONGEST_WAIT_MS = 2500;

class Ahead {
  // `path` is set from the page's data. Without one, the page runs at once.
  post(address, options = {}) {
    return fetch(`${this.path}${address.search}`, { method: "POST", ...options });
  }

  // The pointer has come to a head, whose click would lead to this address; or it has left, and there is none.
  rest(address) {
    clearTimeout(this.resting);
    if (!address || !this.path) return;
    address.searchParams.set("resting", "1");
    this.resting = setTimeout(() => this.post(address).catch(() => {}), RESTING_MS);
  }

  // Ends when the figures are shown, or when they will not come. A newer call or `clear` cuts it short.
  async show(address) {
    this.rest(null);
    this.request?.abort();
    const request = (this.request = new AbortController());
    const outcome = document.querySelector(".st-key-outcome");
    if (!this.path || !outcome) return;
    outcome.dataset.ahead = "waiting";
    setTimeout(() => request.abort(), LONGEST_WAIT_MS);
    const markup = await this.post(address, { signal: request.signal })
      .then((response) => (response.status === 200 ? response.text() : ""))
      .catch(() => "");
    const tiles = outcome.querySelector(".hs-tiles");
    if (!markup || !tiles || request.signal.aborted) return;
    if (this.replaced?.tiles !== tiles) this.replaced = { tiles, markup: tiles.innerHTML };
    tiles.innerHTML = markup;
    outcome.dataset.ahead = "shown";
    // A hidden tab paints nothing.
    if (!document.hidden) await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  }

  // Gives the tiles back as they were, since Streamlit redraws them only when its own text for them changes.
  clear() {
    this.request?.abort();
    if (this.replaced) this.replaced.tiles.innerHTML = this.replaced.markup;
    this.replaced = null;
    document.querySelector(".st-key-outcome")?.removeAttribute("data-ahead");
  }
}
