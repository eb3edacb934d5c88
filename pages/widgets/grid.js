// The grid, the presets and the typed list. All of them change the address (address.js), and are painted from it.

const UNDO_STEPS = 100;
const range = (n) => [...Array(n).keys()];

function buildGrid(root, layers, heads) {
  root.replaceChildren();
  root.style.gridTemplateColumns = `2.2rem repeat(${heads}, minmax(0, 1fr))`;
  root.style.setProperty("--rows", layers + 1);
  const add = (label, name, members, kind) => {
    const button = root.appendChild(document.createElement("button"));
    Object.assign(button, { textContent: label, className: kind, members, tabIndex: -1, title: name });
    button.setAttribute("aria-label", name);
    return button;
  };
  for (const layer of range(layers).reverse()) {
    // A label's name has its visible text, for people who work the page by voice.
    add(`L${layer}`, `L${layer}, layer ${layer}`, range(heads).map((head) => layer * heads + head), "label");
    for (const head of range(heads)) add("", `Head ${layer}.${head}`, [layer * heads + head], "head");
  }
  add("all", "All heads", range(layers * heads), "label");
  for (const head of range(heads)) add(head, `Head ${head} of every layer`, range(layers).map((layer) => layer * heads + head), "label");

  const buttons = [...root.children];
  buttons[1].tabIndex = 0;
  for (const button of buttons) button.onfocus = () => buttons.forEach((each) => (each.tabIndex = each === button ? 0 : -1));
  root.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -heads - 1, ArrowDown: heads + 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    buttons[buttons.indexOf(event.target) + step]?.focus();
  };
}

// As many random heads from each layer as the mask has there. Its own are taken only for want of others.
function fromSameLayers(mask, { layers, heads }) {
  const keys = range(layers * heads).map((head) => Math.random() + mask.includes(head));
  return range(layers).flatMap((layer) => {
    const members = range(heads).map((head) => layer * heads + head);
    const count = members.filter((head) => mask.includes(head)).length;
    return members.toSorted((one, other) => keys[one] - keys[other]).slice(0, count);
  });
}

class Controls {
  constructor(root, data) {
    Object.assign(this, { root, address: new Address(data.parameters, () => this.paint()) });
    this.lesion = new LesionControls(this);
    this.find(".grid").onclick = ({ target }) => target.members && this.switchOff(this.toggled(target.members));
    this.find(".grid").onpointerover = ({ target }) => this.address.ahead.rest(target.members && this.address.with({ off: this.named(this.toggled(target.members)) }));
    this.find(".grid").onpointerleave = () => this.address.ahead.rest(null);
    this.find(".count").oninput = ({ target }) => target.value && target.validity.valid && this.address.set({ n: target.value });
    this.find(".typed").onchange = ({ target }) => this.type(target.value);
    this.find(".undo").onclick = () => this.undo();
    this.find(".reset").onclick = () => this.change(Object.fromEntries(this.data.mask.map((name) => [name, ""])));
    for (const { rule, help } of data.presets) {
      const button = this.find(".presets").appendChild(document.createElement("button"));
      Object.assign(button, { name: rule, title: help, onclick: () => this.preset(rule) });
    }
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  // The positions of the named heads, with -1 for a name that is not a head's.
  positions(list) {
    const names = list.match(/[^\s,;[\]]+/g) ?? [];
    return names.map((name) => this.data.names.indexOf(name.replace(/\b0+(?=\d)/g, "")));
  }

  get off() {
    return new Set(this.positions(this.address.state.off).filter((head) => head >= 0));
  }

  get count() {
    const wanted = Number(this.address.state.n);
    return Number.isInteger(wanted) && wanted >= 1 && wanted <= this.data.names.length ? wanted : this.data.count;
  }

  // Earlier masks are kept by the tab, so that Undo works after a reload or a restart.
  get earlier() {
    return JSON.parse(sessionStorage.getItem(`headscope-undo-${this.data.study}`) ?? "[]");
  }

  set earlier(masks) {
    sessionStorage.setItem(`headscope-undo-${this.data.study}`, JSON.stringify(masks.slice(-UNDO_STEPS)));
  }

  change(parameters, also = {}) {
    const before = this.address.state;
    if (!this.address.same(before, { ...before, ...parameters })) {
      this.earlier = [...this.earlier, Object.fromEntries(this.data.mask.map((name) => [name, before[name]]))];
    }
    this.find(".mistake").textContent = "";
    this.address.set(parameters, also);
  }

  named(heads) {
    return this.data.names.filter((_, head) => heads.has(head)).join(",");
  }

  switchOff(heads) {
    this.change({ off: this.named(heads) });
  }

  toggled(members) {
    const off = this.off;
    const allOff = members.every((head) => off.has(head));
    members.forEach((head) => (allOff ? off.delete(head) : off.add(head)));
    return off;
  }

  preset(rule) {
    const heads = this.data.orders[rule === "random" ? "top" : rule].slice(0, this.count);
    this.switchOff(new Set(rule === "random" ? fromSameLayers(heads, this.data) : heads));
  }

  type(list) {
    const heads = this.positions(list);
    if (heads.includes(-1)) this.find(".mistake").textContent = this.data.mistyped;
    else this.switchOff(new Set(heads));
  }

  undo() {
    const masks = this.earlier;
    const last = masks.pop();
    this.earlier = masks;
    this.address.set(last);
    this.paint();
  }

  paint() {
    const off = this.off;
    for (const button of this.find(".grid").children) {
      const pressed = String(button.members.every((head) => off.has(head)));
      if (button.getAttribute("aria-pressed") !== pressed) button.setAttribute("aria-pressed", pressed);
    }
    for (const { rule, label } of this.data.presets) {
      const disabled = rule !== "random" && !this.data.orders[rule];
      Object.assign(this.find(`[name=${rule}]`), { textContent: `${label} ${this.count}`, disabled });
    }
    this.fill(".typed", this.data.names.filter((_, head) => off.has(head)).join(", "));
    this.lesion.paint();
    this.fill(".count", String(this.count));
    this.find(".undo").disabled = !this.earlier.length;
    this.find(".reset").disabled = !this.data.mask.some((name) => this.address.state[name]);
  }

  // Only when the value has changed, so that what the reader is typing stays.
  fill(selector, value) {
    const input = this.find(selector);
    if (input.filled !== value) Object.assign(input, { value, filled: value });
  }

  show(data) {
    if (this.data?.layers !== data.layers || this.data?.heads !== data.heads) buildGrid(this.find(".grid"), data.layers, data.heads);
    this.data = data;
    for (const button of this.root.querySelectorAll(".head")) {
      button.style.setProperty("--colour", data.colours[button.members[0]]);
      button.title = data.titles[button.members[0]];
    }
    this.find(".count").max = data.names.length;
    this.find(".typed").placeholder = `Or type heads: ${data.names[0]}, ${data.names.at(-1)}`;
    this.address.ahead.path = data.ahead;
    this.address.drawn(data.seen);
    this.lesion.show(data);
    this.paint();
  }
}

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector("fieldset");
  root.controls ??= new Controls(root, data);
  root.controls.show(data);
  root.unwatch?.();
  root.unwatch = root.controls.address.watch((online) => (root.disabled = !online));
  return root.unwatch;
}
