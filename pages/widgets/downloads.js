// For a figure, this is followed by core/figures/saving.js.

async function save({ name, file, csv, caption }, format) {
  const plot = document.querySelector(`.st-key-figure-${name} .js-plotly-plot`);
  if (format !== "csv" && !plot?.layout) return;
  const contents = format === "csv" ? new Blob([csv], { type: "text/csv" }) : await figureFile(plot, caption, format);
  const href = URL.createObjectURL(contents);
  Object.assign(document.createElement("a"), { href, download: `${file}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

export default function ({ data, parentElement }) {
  const row = parentElement.querySelector("div.row") ?? parentElement.appendChild(document.createElement("div"));
  row.className = "row";
  row.replaceChildren("Save");
  for (const format of data.caption !== null ? ["csv", "svg", "png"] : ["csv"]) {
    const button = row.appendChild(document.createElement("button"));
    button.textContent = format.toUpperCase();
    button.setAttribute("aria-label", `Save ${data.name} as ${button.textContent}`);
    button.onclick = () => save(data, format);
  }
}
