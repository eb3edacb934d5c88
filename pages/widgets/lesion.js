// The choice of a lesion, its dose, and how many of its parts lie in each layer. `controls` owns the address.

class LesionControls {
  constructor(controls) {
    Object.assign(this, { controls, list: controls.find(".lesion"), slider: controls.find(".dose") });
    this.list.onchange = () => this.choose(this.list.value);
    // The model is asked when the slider is let go. Until then, only the grid follows it.
    this.slider.oninput = () => this.paintDose(Number(this.slider.value));
    this.slider.onchange = () => controls.change({ dose: this.slider.value === this.slider.max ? "" : this.slider.value });
  }

  named(name) {
    return this.controls.data.lesions.find((lesion) => lesion.name === name);
  }

  get chosen() {
    return this.named(this.controls.address.state.lesion);
  }

  choose(name) {
    const paradigm = this.named(name)?.paradigm;
    this.controls.change({ lesion: name, dose: "" }, paradigm ? { paradigm } : {});
  }

  show({ lesions, adopted, run }) {
    const listed = JSON.stringify(lesions.map(({ name, label, group }) => [name, label, group]));
    if (listed !== this.listed) this.fillList(lesions);
    this.listed = listed;
    this.list.parentElement.hidden = !lesions.length;
    if (adopted && run !== this.run) this.choose(adopted);
    this.run = run;
  }

  fillList(lesions) {
    this.list.replaceChildren(new Option("No lesion", ""));
    for (const label of new Set(lesions.map(({ group }) => group))) {
      const group = this.list.appendChild(Object.assign(document.createElement("optgroup"), { label }));
      group.append(...lesions.filter((each) => each.group === label).map((each) => new Option(each.label, each.name)));
    }
  }

  paint() {
    const size = this.chosen?.parts.length ?? 0;
    const wanted = this.controls.address.state.dose;
    const dose = /^\d+$/.test(wanted) && Number(wanted) <= size ? Number(wanted) : size;
    this.list.value = this.chosen?.name ?? "";
    // Only when the address has changed, so that a slider that is being dragged stays under the finger.
    const painted = `${this.list.value} ${size} ${dose}`;
    if (painted !== this.painted) Object.assign(this.slider, { max: size, value: dose });
    this.painted = painted;
    this.slider.disabled = !size;
    this.paintDose(Number(this.slider.value));
  }

  paintDose(dose) {
    const { kind, parts = [], perLayer } = this.chosen ?? {};
    const off = parts.slice(0, dose);
    const words = kind ? `Dose: ${dose} of ${parts.length} ${kind}` : "Dose";
    this.controls.find(".dose-words").textContent = words;
    for (const cell of this.controls.root.querySelectorAll(".head")) cell.classList.toggle("lesioned", kind === "heads" && off.includes(cell.members[0]));

    const bars = this.controls.find(".neurons");
    bars.hidden = kind !== "neurons";
    const inLayers = (some) => [...Array(this.controls.data.layers).keys()].map((layer) => some.filter((part) => Math.floor(part / perLayer) === layer).length);
    const most = Math.max(1, ...inLayers(parts));
    const rows = inLayers(off).map((count, layer) => {
      const bar = Object.assign(document.createElement("span"), { textContent: count || "", title: `Layer ${layer}: ${count} neurons off` });
      bar.style.setProperty("--share", `${(100 * count) / most}%`);
      return bar;
    });
    bars.replaceChildren(...rows.reverse(), Object.assign(document.createElement("span"), { textContent: "neurons" }));
  }
}
