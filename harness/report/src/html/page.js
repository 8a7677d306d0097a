// @ts-check
"use strict";

/**
 * Sorts a table by one column: names alphabetically, counters by their relative change.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 * @returns {void}
 */
function sortBy(table, heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

  const column = heading.cellIndex;
  const rows = Array.from(table.tBodies[0].rows, (row) => ({
    row,
    name: row.cells[0].textContent ?? "",
    rank: Number(row.cells[column].dataset.rank ?? 0),
  }));
  rows.sort((one, other) => sign * (one.rank - other.rank || one.name.localeCompare(other.name)));
  table.tBodies[0].append(...rows.map(({ row }) => row));
}

/**
 * Unfolds the listing that the address names.
 * @returns {void}
 */
function openListing() {
  const listing = document.getElementById(location.hash.slice(1));
  if (listing instanceof HTMLDetailsElement) {
    listing.open = true;
  }
}

const shaders = document.getElementById("shaders");
if (shaders instanceof HTMLTableElement) {
  for (const heading of shaders.querySelectorAll("th")) {
    heading.addEventListener("click", () => sortBy(shaders, heading));
  }
}
window.addEventListener("hashchange", openListing);
openListing();
