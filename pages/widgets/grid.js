// The browser owns the mask: a click repaints at once and sends the whole mask, so no click can be lost.
// Python's mask (a preset, undo, the URL) is adopted only once Python has seen the last click.

function build(parent, layers, heads) {
  const root = document.createElement("div");
  root.className = "grid";
  root.setAttribute("role", "group");
  root.setAttribute("aria-label", "Attention heads. Arrow keys move; Space switches a head, a layer or a column.");
  root.style.gridTemplateColumns = `2.2rem repeat(${heads}, minmax(0, 1fr))`;
  root.style.setProperty("--rows", layers + 1);
  const range = (n) => [...Array(n).keys()];
  const add = (label, name, members, kind) => {
    const button = root.appendChild(document.createElement("button"));
    Object.assign(button, { textContent: label, className: kind, members, tabIndex: -1, title: name });
    button.setAttribute("aria-label", name);
    return button;
  };
  for (const layer of range(layers).reverse()) {
    add(`L${layer}`, `Layer ${layer}`, range(heads).map((head) => layer * heads + head), "label");
    for (const head of range(heads)) add("", `Head ${layer}.${head}`, [layer * heads + head], "head");
  }
  add("all", "All heads", range(layers * heads), "label");
  for (const head of range(heads)) add(head, `Head ${head} of every layer`, range(layers).map((layer) => layer * heads + head), "label");

  const buttons = [...root.children];
  buttons[1].tabIndex = 0;
  root.addEventListener("focusin", ({ target }) => buttons.forEach((button) => (button.tabIndex = button === target ? 0 : -1)));
  root.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -heads - 1, ArrowDown: heads + 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    buttons[buttons.indexOf(event.target) + step]?.focus();
  };
  parent.querySelector(".grid")?.remove();
  return Object.assign(parent.appendChild(root), { shape: `${layers}x${heads}`, sent: null });
}

function paint(root) {
  for (const button of root.children) button.setAttribute("aria-pressed", button.members.every((head) => root.off.has(head)));
}

export default function ({ data, parentElement, setStateValue }) {
  let root = parentElement.querySelector(".grid");
  if (root?.shape !== `${data.layers}x${data.heads}`) root = build(parentElement, data.layers, data.heads);
  if (root.sent === null || root.sent === data.seen) root.off = new Set(data.off);
  root.querySelectorAll(".head").forEach((button) => {
    button.style.setProperty("--colour", data.colours[button.members[0]]);
    button.title = data.titles[button.members[0]];
  });
  root.onclick = ({ target }) => {
    if (!target.members) return;
    const allOff = target.members.every((head) => root.off.has(head));
    target.members.forEach((head) => (allOff ? root.off.delete(head) : root.off.add(head)));
    paint(root);
    root.sent = Math.max(Date.now(), root.sent + 1);
    setStateValue("click", { off: [...root.off], id: root.sent });
  };
  paint(root);
}
