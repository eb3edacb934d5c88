// Puts the study into an address that names none, so that a copied link keeps its meaning if the default changes.
// The server could do that only by adding a step to the browser's history, which would trap the Back button.
export default function ({ data }) {
  const address = new URL(location);
  // This may run once more as the reader leaves for another page.
  if (address.searchParams.has("study") || !address.pathname.endsWith(`/${data.page}`)) return;
  address.searchParams.set("study", data.study);
  history.replaceState(history.state, "", address);
}
