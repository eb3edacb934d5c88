export default function ({ data, parentElement }) {
  if (parentElement.part !== data) document.querySelector("[data-testid='stMain']").scrollTo(0, 0);
  parentElement.part = data;
}
