// Making elements. Users' text only ever reaches the page as text.

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const option = (value, text = value) => element("option", { value }, text);
export const small = (text) => element("small", {}, text);
export const copyOf = (template) => document.querySelector(template).content.cloneNode(true);

// A cell is its content, a list of contents, or a `td` that is ready.
export const cellOf = (content) =>
  content instanceof HTMLTableCellElement ? content : element("td", {}, ...[content].flat());

// The first cell of each row names it.
export function table(label, headings, rows) {
  const heading = (scope) => (content) => element("th", { scope }, ...[content].flat());
  const line = ([first, ...rest]) => element("tr", {}, heading("row")(first), ...rest.map(cellOf));
  const head = element("thead", {}, element("tr", {}, ...headings.map(heading("col"))));
  const whole = element("table", {}, head, element("tbody", {}, ...rows.map(line)));
  return element("div", { className: "scroll", tabIndex: 0, role: "group", ariaLabel: label }, whole);
}

export const PHONE = matchMedia("(max-width: 32rem)");
export const pictureLayout = () => (PHONE.matches ? "; layout=narrow" : "");

// The server draws narrow pictures 912 pixels wide, and keeps to its wide layout for some.
export function showPicture(image, blob, description) {
  URL.revokeObjectURL(image.src);
  image.onload = () => image.classList.toggle("narrow", image.naturalWidth < 1000);
  Object.assign(image, { src: URL.createObjectURL(blob), alt: description, hidden: false });
}
