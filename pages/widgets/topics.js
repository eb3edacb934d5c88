// A list that is searched by words that it does not show. Streamlit's own searches only its labels.

const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

// Each word of the query must begin one of the text's words.
function finds(query, text) {
  const words = wordsOf(text);
  return wordsOf(query).every((start) => words.some((word) => word.startsWith(start)));
}

export default function ({ data, parentElement, setTriggerValue }) {
  const [label, box, list] = ["label", "input", "ul"].map((tag) => parentElement.querySelector(tag));
  const chosenLabel = data.options.find(({ key }) => key === data.chosen).label;

  function highlight(item) {
    for (const each of list.children) each.setAttribute("aria-selected", each === item);
    box.setAttribute("aria-activedescendant", item.id);
    item.scrollIntoView({ block: "nearest" });
  }

  function open(query) {
    const found = data.options.filter((option) => finds(query, `${option.label} ${option.words}`));
    found.sort((one, other) => finds(query, other.label) - finds(query, one.label));
    const items = found.map((option, place) => Object.assign(document.createElement("li"), { id: `option-${place}`, role: "option", textContent: option.label, option }));
    list.replaceChildren(...(items.length ? items : ["Nothing is known by those words."]));
    list.hidden = false;
    box.setAttribute("aria-expanded", true);
    if (items.length) highlight((!query && items.find(({ option }) => option.key === data.chosen)) || items[0]);
  }

  function close(shown) {
    list.hidden = true;
    box.setAttribute("aria-expanded", false);
    box.removeAttribute("aria-activedescendant");
    box.value = shown;
  }

  function pick(item) {
    if (!item?.option) return;
    close(item.option.label);
    box.select();
    setTriggerValue("picked", { key: item.option.key });
  }

  label.textContent = data.label;
  list.setAttribute("aria-label", data.label);
  if (list.hidden) box.value = chosenLabel;
  box.onfocus = () => box.select();
  box.onclick = () => list.hidden && (box.select(), open(""));
  box.oninput = () => open(box.value);
  box.onblur = () => list.hidden || close(chosenLabel);
  box.onkeydown = (event) => {
    const item = list.hidden ? null : list.querySelector("[aria-selected=true]");
    if (event.key === "Enter") pick(item);
    else if (event.key === "Escape") close(chosenLabel);
    else if (event.key === "ArrowDown") item ? highlight(item.nextElementSibling ?? item) : open("");
    else if (event.key === "ArrowUp") item && highlight(item.previousElementSibling ?? item);
    else return;
    event.preventDefault();
  };
  list.onmousedown = (event) => event.preventDefault(); // The box keeps the focus, so the list stays open for the click.
  list.onclick = ({ target }) => pick(target);
}
