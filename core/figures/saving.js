// A figure as a file that stands alone: title, legend, plot and caption, dark on white, at a journal's column width.
// `layout.meta` is what `style.figure` put there.

const MILLIMETRES = { column: 85, page: 174 };
const PIXELS_PER_MM = 4.25; // So that 11 pixels are a little over 7 points.
const FAMILY = "Helvetica, Arial, sans-serif";
const FONT = { family: FAMILY, size: 11, color: "#111" };
const EDGE = 6;

function svgNode(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// Lines that fit the width. A word that is too long for any line is broken.
function wrapped(text, font, width) {
  const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font });
  const fits = (line) => ruler.measureText(line.trimEnd()).width <= width;
  const lines = [""];
  for (const piece of (text.match(/\S+\s*/g) ?? []).flatMap((word) => (fits(word) ? [word] : [...word]))) {
    if (fits(lines.at(-1) + piece)) lines[lines.length - 1] += piece;
    else lines.push(piece);
  }
  return lines.map((line) => line.trimEnd()).filter(Boolean);
}

// Writes below `top`, and gives the bottom of the last line.
function paragraph(sheet, text, top, width, size, weight) {
  for (const line of wrapped(text, `${weight} ${size}px ${FAMILY}`, width - 2 * EDGE)) {
    top += 1.25 * size;
    const look = { "font-family": FAMILY, "font-size": size, "font-weight": weight, fill: FONT.color };
    sheet.appendChild(svgNode("text", { x: EDGE, y: top, ...look })).textContent = line;
  }
  return top;
}

function forPrint(plot, width) {
  const { template, title, ...layout } = JSON.parse(JSON.stringify(plot.layout));
  const axis = { gridcolor: "#e4e4e4", zerolinecolor: "#bbb", automargin: true };
  for (const name of Object.keys(layout).filter((name) => /^[xy]axis/.test(name))) {
    if (layout[name].constrain === "domain") delete layout[name].domain; // It was fitted to the page.
    layout[name].tickfont = { size: 10 };
    layout[name].title = { ...layout[name].title, font: FONT };
  }
  const data = JSON.parse(JSON.stringify(plot.data)).map(({ selectedpoints, ...trace }) => trace);
  for (const { colorbar } of data.filter((trace) => trace.colorbar)) {
    Object.assign(colorbar, { tickfont: { size: 10 }, title: { ...colorbar.title, font: FONT } });
  }
  for (const trace of data.filter(({ name }) => name)) {
    const room = layout.meta.wide ? width / 2 - 60 : width - 70;
    trace.name = wrapped(trace.name, `10px ${FAMILY}`, room).join("<br>");
  }
  return {
    data,
    layout: {
      ...layout,
      template: { layout: { xaxis: axis, yaxis: axis } },
      font: FONT,
      paper_bgcolor: "white",
      plot_bgcolor: "white",
      autosize: false,
      width: width - EDGE,
      height: layout.meta.height,
      margin: { l: EDGE, r: 2 * EDGE, t: EDGE, b: EDGE },
      showlegend: layout.meta.legend,
      legend: { orientation: "h", x: 0, xref: "container", y: 1, yref: "container", yanchor: "top", maxheight: 5000, tracegroupgap: 0, font: { size: 10 } },
    },
  };
}

// Plotly changes what it is given, so it gets a copy.
async function drawn(figure) {
  const address = await window.Plotly.toImage(structuredClone(figure), { format: "svg", width: figure.layout.width, height: figure.layout.height });
  return new DOMParser().parseFromString(decodeURIComponent(address.slice(address.indexOf(",") + 1)), "image/svg+xml").documentElement;
}

async function picture(address) {
  const image = Object.assign(new Image(), { src: address });
  await image.decode();
  return image;
}

// Plotly paints a heatmap as a bitmap. Each of its cells becomes a rectangle of the same colour.
async function cellsAsVectors(image, { z, xgap = 0, ygap = 0 }) {
  const bitmap = await picture(image.getAttribute("xlink:href") ?? image.getAttribute("href"));
  const canvas = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d", { willReadFrequently: true });
  canvas.drawImage(bitmap, 0, 0);
  const [left, top, across, down] = ["x", "y", "width", "height"].map((name) => Number(image.getAttribute(name)));
  const [rows, columns] = [z.length, z[0].length];
  const [width, height] = [across / columns, down / rows];
  const cells = svgNode("g", xgap ? {} : { "shape-rendering": "crispEdges" });
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      const [red, green, blue, alpha] = canvas.getImageData(((column + 0.5) * bitmap.width) / columns, ((row + 0.5) * bitmap.height) / rows, 1, 1).data;
      const onWhite = [red, green, blue].map((channel) => Math.round(255 - ((255 - channel) * alpha) / 255));
      const box = { x: left + column * width + xgap / 2, y: top + row * height + ygap / 2, width: width - xgap, height: height - ygap };
      for (const side in box) box[side] = box[side].toFixed(2);
      cells.appendChild(svgNode("rect", { ...box, fill: `rgb(${onWhite})` }));
    }
  }
  image.replaceWith(cells);
}

async function figureFile(plot, caption, format) {
  const { title, key, wide, legend } = plot.layout.meta;
  const millimetres = wide ? MILLIMETRES.page : MILLIMETRES.column;
  const width = Math.round(millimetres * PIXELS_PER_MM);
  const figure = forPrint(plot, width);
  if (legend) {
    // The legend is measured with room to spare, and the figure grows by as much, so that no entry is cut.
    const roomy = await drawn({ data: figure.data, layout: { ...figure.layout, height: 5000 } });
    figure.layout.height += Math.ceil(roomy.querySelector(".legend .bg")?.getAttribute("height") ?? 0);
  }
  const body = await drawn(figure);
  const heatmaps = figure.data.filter(({ type }) => type === "heatmap");
  await Promise.all([...body.querySelectorAll(".hm image")].map((image, place) => cellsAsVectors(image, heatmaps[place])));

  const sheet = svgNode("svg", {});
  sheet.appendChild(svgNode("rect", { width: "100%", height: "100%", fill: "white" }));
  const top = paragraph(sheet, title, 2, width, 12, "bold") + EDGE;
  sheet.appendChild(svgNode("g", { transform: `translate(${EDGE / 2} ${top})` })).append(...body.childNodes);
  const height = Math.ceil(paragraph(sheet, `${key} ${caption}`, top + figure.layout.height, width, 10, "normal") + EDGE);
  sheet.setAttribute("viewBox", `0 0 ${width} ${height}`);
  sheet.setAttribute("width", `${millimetres}mm`);
  sheet.setAttribute("height", `${((height * millimetres) / width).toFixed(1)}mm`);
  const source = new XMLSerializer().serializeToString(sheet);
  if (format === "svg") return new Blob([source], { type: "image/svg+xml" });

  const dots = Math.round((millimetres / 25.4) * 600);
  const canvas = new OffscreenCanvas(dots, Math.round((dots * height) / width));
  canvas.getContext("2d").drawImage(await picture(`data:image/svg+xml,${encodeURIComponent(source)}`), 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/png" });
}
