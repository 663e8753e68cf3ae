// Names enter the page only as text nodes and attribute values, never as markup.

const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== null) node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

const element = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

const shape = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function plainTable(headings, rows) {
  const heading = (content) => element("th", { scope: "col" }, content);
  const row = ([name, ...cells]) => element("tr", {}, element("th", { scope: "row" }, name), ...cells);
  return element(
    "table",
    {},
    element("thead", {}, element("tr", {}, ...headings.map(heading))),
    element("tbody", {}, ...rows.map(row)),
  );
}

// A column has a `title`, and gives each row a `value` to sort by and a `content` to show.
// `order` remembers the reader's choice when the table is built again. Missing values come last.
function showSortable(holder, columns, rows, order) {
  const by = columns.find((column) => column.key === order.key) ?? columns[1] ?? columns[0];
  const descending = by.key === order.key ? order.descending : Boolean(by.highFirst);
  const compare = (...pair) => {
    const [a, b] = pair.map(by.value);
    if (a === null || b === null) return (a === null) - (b === null);
    return (descending ? -1 : 1) * (typeof a === "string" ? a.localeCompare(b) : a - b);
  };
  const button = (column, at) => {
    const click = () => {
      order.key = column.key;
      order.descending = column === by ? !descending : Boolean(column.highFirst);
      showSortable(holder, columns, rows, order);
      holder.querySelectorAll("thead button")[at].focus();
    };
    return element("button", { type: "button", click }, column.title);
  };
  const cells = (row) => columns.map((c, at) => (at ? element("td", {}, c.content(row)) : c.content(row)));
  const table = plainTable(columns.map(button), [...rows].sort(compare).map(cells));
  const sorted = table.tHead.rows[0].cells[columns.indexOf(by)];
  sorted.setAttribute("aria-sort", descending ? "descending" : "ascending");
  // The scores are one stop for the Tab key.
  table.querySelector("tbody button")?.setAttribute("tabindex", 0);
  holder.replaceChildren(table);
}

function moveByArrows(event) {
  const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  const cell = event.target.closest("td");
  if (!step || !cell) return;
  const row = cell.closest("tbody").rows[cell.parentNode.sectionRowIndex + step[0]];
  const next = row?.cells[cell.cellIndex + step[1]]?.querySelector("button");
  event.preventDefault();
  if (!next) return;
  for (const stop of cell.closest("tbody").querySelectorAll('[tabindex="0"]')) stop.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}
