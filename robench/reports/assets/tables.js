"use strict";

const FEWEST_ROWS_TO_FILTER = 4;

// A third click on a header brings back the order of the ranks.
function makeSortable(table) {
  const body = table.tBodies[0];
  const original = [...body.rows];
  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const direction = { null: "ascending", ascending: "descending" }[header.getAttribute("aria-sort")];
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      if (direction) header.setAttribute("aria-sort", direction);
      body.append(...(direction ? sorted(original, column, header.matches(".n"), direction) : original));
    });
  });
}

// Rows without a value stay last in both directions, so that a missing result never looks like the best.
function sorted(rows, column, numeric, direction) {
  const key = (row) => (numeric ? row.cells[column].dataset.v : row.cells[column].textContent);
  const compare = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  const sign = direction === "ascending" ? 1 : -1;
  const valued = rows.filter(key).sort((a, b) => sign * compare(key(a), key(b)));
  return [...valued, ...rows.filter((row) => !key(row))];
}

function makeFilterable(table, header) {
  const rows = [...table.tBodies[0].rows];
  if (rows.length < FEWEST_ROWS_TO_FILTER) return;
  const input = Object.assign(document.createElement("input"), {
    type: "search",
    placeholder: "Filter",
    ariaLabel: "Filter the rows",
  });
  header.append(input);
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = [...row.cells].map((cell) => cell.textContent.toLowerCase()).join(" ");
      row.hidden = !words.every((word) => text.includes(word));
    }
  });
}

for (const section of document.querySelectorAll("section.table")) {
  const table = section.querySelector("table");
  makeSortable(table);
  makeFilterable(table, section.querySelector("header"));
}
