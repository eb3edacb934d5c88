// Whatever the page's theme, a saved figure is dark on white.
const PRINT_AXIS = { gridcolor: "#e4e4e4", zerolinecolor: "#bbb", automargin: true };
const PRINT = { layout: { font: { family: "Helvetica, Arial, sans-serif", color: "#111" }, xaxis: PRINT_AXIS, yaxis: PRINT_AXIS } };

function download(href, filename) {
  Object.assign(document.createElement("a"), { href, download: filename }).click();
}

async function saveFigure({ name, prefix, credit }, format) {
  const plot = document.querySelector(`.st-key-figure-${name} .js-plotly-plot`);
  if (!plot?.layout) return;
  const layout = { ...plot.layout, template: PRINT, font: PRINT.layout.font, paper_bgcolor: "white", plot_bgcolor: "white" };
  layout.margin = { ...layout.margin, b: 80 };
  layout.annotations = [{ text: credit, xref: "paper", yref: "paper", x: 1, y: 0, yshift: -78, xanchor: "right", yanchor: "bottom", showarrow: false, font: { size: 10 } }];
  const size = { width: plot.clientWidth, height: plot.clientHeight + 30, scale: format === "png" ? 4 : 1 };
  download(await window.Plotly.toImage({ data: plot.data, layout }, { format, ...size }), `${prefix}-${name}.${format}`);
}

function saveTable({ name, prefix, csv }) {
  const href = URL.createObjectURL(new Blob([csv], { type: "text/csv" }));
  download(href, `${prefix}-${name}.csv`);
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

export default function ({ data, parentElement }) {
  const row = parentElement.querySelector("div.row") ?? parentElement.appendChild(document.createElement("div"));
  row.className = "row";
  row.replaceChildren("Save");
  for (const format of data.figure ? ["csv", "svg", "png"] : ["csv"]) {
    const button = row.appendChild(document.createElement("button"));
    button.textContent = format.toUpperCase();
    button.setAttribute("aria-label", `Save ${data.name} as ${button.textContent}`);
    button.onclick = () => (format === "csv" ? saveTable(data) : saveFigure(data, format));
  }
}
