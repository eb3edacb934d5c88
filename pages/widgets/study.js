// Puts the study into an address that names none, so that a copied link keeps its meaning if the default changes.
// The server could do that only by adding a step to the browser's history, which would trap the Back button.
export default function ({ data }) {
  const address = new URL(location);
  if (address.searchParams.has("study")) return;
  address.searchParams.set("study", data.study);
  history.replaceState(history.state, "", address);
}
