// Keeps the owner's key in a cookie, or forgets it, and loads the page again: the server sees cookies only then.
export default function ({ data }) {
  const secure = location.protocol === "https:" ? "; Secure" : "";
  document.cookie = `${data.cookie}=${data.key}; path=/; SameSite=Strict${secure}${data.key ? "" : "; Max-Age=0"}`;
  // The address is replaced, so that neither Back nor a copied link holds the token.
  const address = new URL(location);
  address.searchParams.delete("token");
  history.replaceState({}, "", address);
  location.reload();
}
