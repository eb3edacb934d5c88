// The browser's address is the one owner of the mask. Controls write to it, and the grid and the server both read it.

class Address {
  // `names` are the parameters that make up the mask. `changed` is called whenever they may have changed.
  constructor(names, changed) {
    // `unseen` is the last change, until the server has drawn a page for it.
    Object.assign(this, { names, changed, unseen: null, ahead: new Ahead() });
  }

  read() {
    const query = new URLSearchParams(location.search);
    return Object.fromEntries(this.names.map((name) => [name, query.getAll(name).at(-1) ?? ""]));
  }

  get state() {
    return this.unseen ?? this.read();
  }

  same(one, other) {
    return this.names.every((name) => one[name] === other[name]);
  }

  // `also` are other parameters of the page, which change in the same step of the history.
  async set(parameters, also = {}) {
    const state = { ...this.state, ...parameters };
    if (this.same(state, this.state)) return;
    this.unseen = state;
    const address = this.with(also);
    history.pushState({}, "", address);
    this.changed();
    if (!Object.keys(also).length) await this.ahead.show(address);
    if (this.unseen === state && location.pathname === address.pathname) this.run();
  }

  // The address for the mask, with these parameters changed.
  with(parameters) {
    const address = new URL(location);
    for (const [name, value] of Object.entries({ ...this.state, ...parameters })) {
      if (value) address.searchParams.set(name, value);
      else address.searchParams.delete(name);
    }
    return address;
  }

  run() {
    history.replaceState({}, "", this.with({}));
    // Streamlit runs the page for the address whenever it hears this event.
    dispatchEvent(new PopStateEvent("popstate"));
  }

  // The server has drawn a page for `seen`.
  drawn(seen) {
    // When another control changes, the server writes the whole address, with the mask that it knew at that moment.
    const overwritten = this.unseen && !this.same(this.unseen, this.read());
    if (overwritten || (!this.unseen && !this.same(seen, this.read()))) this.run();
    else if (this.same(seen, this.state)) this.settle();
  }

  settle() {
    this.unseen = null;
    this.ahead.clear();
  }

  // Follows Back, Forward and the connection, until the function that it returns is called.
  watch(connected) {
    const moved = ({ isTrusted }) => {
      if (!isTrusted) return;
      this.settle();
      this.changed();
    };
    const app = document.querySelector("[data-test-connection-state]");
    const observer = new MutationObserver(() => {
      const online = app.dataset.testConnectionState === "CONNECTED";
      connected(online);
      if (online) this.run(); // The server may have missed a change, or be a new one.
    });
    observer.observe(app, { attributeFilter: ["data-test-connection-state"] });
    addEventListener("popstate", moved);
    return () => {
      observer.disconnect();
      removeEventListener("popstate", moved);
    };
  }
}
