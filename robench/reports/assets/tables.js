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

// Names are parted by commas or spaces, and a row that has any of them stays.
function makeFilterable(table, header) {
  const rows = [...table.tBodies[0].rows];
  if (rows.length < FEWEST_ROWS_TO_FILTER) return;
  const input = Object.assign(document.createElement("input"), {
    type: "search",
    placeholder: "Filter",
    ariaLabel: "Filter the rows",
  });
  header.append(input);
  const status = statusLine(header);
  const plain = (text) => text.toLowerCase().replace(/\s*\+\s*/g, "+");
  const texts = rows.map((row) => plain(namesIn(row)));
  const key = `filter ${table.closest("section").id}`;
  const apply = () => {
    const names = plain(input.value).split(/[\s,]+/).filter(Boolean);
    rows.forEach((row, at) => (row.hidden = names.length > 0 && !names.some((name) => texts[at].includes(name))));
    const shown = rows.filter((row) => !row.hidden).length;
    status.textContent = !names.length ? "" : shown ? `${shown} of ${rows.length} rows` : "No row matches the filter.";
  };
  input.addEventListener("input", () => {
    history.replaceState({ ...history.state, [key]: input.value }, "");
    apply();
  });
  addEventListener("pageshow", () => {
    input.value = history.state?.[key] ?? "";
    apply();
  });
}

// Without remarks and the entries that beat it, which name other rows.
function namesIn(row) {
  const copy = row.cloneNode(true);
  copy.querySelectorAll("[data-v], .others, em, mark").forEach((part) => part.remove());
  return [...copy.cells].map((cell) => cell.textContent.replace(/\s+/g, " ")).join(" | ");
}

function hintAtHiddenParts(scroller, header, hint) {
  const status = statusLine(header);
  const update = () => (status.textContent = scroller.scrollWidth > scroller.clientWidth + 1 ? hint : "");
  new ResizeObserver(update).observe(scroller);
  scroller.addEventListener("focusin", (event) => {
    if (event.target.matches(":focus-visible")) event.target.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}

function statusLine(header) {
  return header.appendChild(Object.assign(document.createElement("p"), { className: "status", role: "status" }));
}

for (const section of document.querySelectorAll("section.table")) {
  const [table, header, scroller] = ["table", "header", ".scroll"].map((part) => section.querySelector(part));
  makeSortable(table);
  makeFilterable(table, header);
  hintAtHiddenParts(scroller, header, "Scroll sideways for more columns →");
}
for (const figure of document.querySelectorAll("figure")) {
  hintAtHiddenParts(figure.querySelector(".scroll"), figure, "Scroll sideways for the rest →");
}

// Paper cannot unfold anything, and not every browser unfolds the target of a link.
let folded = [];
addEventListener("beforeprint", () => (folded = [...document.querySelectorAll(".folded:not([open])")]).forEach((each) => (each.open = true)));
addEventListener("afterprint", () => folded.forEach((each) => (each.open = false)));
function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  const fold = target?.closest(".folded:not([open])");
  if (!fold) return;
  fold.open = true;
  target.scrollIntoView();
}
addEventListener("hashchange", reveal);
reveal();
