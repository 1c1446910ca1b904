// Rows and columns: of tables, ARIA grids and lists.

const TABLE_ROLES = /^(table|grid|treegrid)$/;
const ARIA_TABLES = "table, [role=table], [role=grid], [role=treegrid]";
const ARIA_CELLS = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";

function isTable(element, role) {
  return role ? TABLE_ROLES.test(role) : element instanceof HTMLTableElement;
}

const isList = (element, role) => (role ? role === "list" : element.localName === "ul" || element.localName === "ol");

// Note the place of each of a table's cells. One that spans several takes up theirs too.
function placeCells(table, places) {
  const own = (parent, wanted, parents) =>
    Array.from(parent.querySelectorAll(wanted)).filter((each) => each.parentElement.closest(parents) === parent);
  const number = (element, name) => parseInt(element.getAttribute(`aria-${name}`));
  const takenUntil = []; // for each column, the first row in which it is free
  const rows = table.rows ? Array.from(table.rows) : own(table, "tr, [role=row]", ARIA_TABLES);
  rows
    .filter((row) => getComputedStyle(row).display !== "none")
    .forEach((row, count) => {
      const rowIndex = number(row, "rowindex") - 1;
      let column = 0;
      for (const cell of row.cells ?? own(row, ARIA_CELLS, "tr, [role=row]")) {
        if (getComputedStyle(cell).display === "none") continue;
        while (takenUntil[column] > count) column++;
        if (number(cell, "colindex") > 0) column = number(cell, "colindex") - 1;
        places.set(cell, [rowIndex >= 0 ? rowIndex : count, column]);
        const [across, down] = [cell.colSpan ?? number(cell, "colspan"), cell.rowSpan ?? number(cell, "rowspan")];
        for (let n = 0; n < Math.min(across || 1, 1000); n++) takenUntil[column++] = count + (down || 1);
      }
    });
}

// The same for a list's items. Those that stand side by side are one row.
function placeItems(list, places) {
  let [row, column, last] = [-1, 0, null];
  for (const item of list.querySelectorAll(":scope > li, :scope > [role=listitem]")) {
    const box = item.getBoundingClientRect();
    if (!box.height) continue;
    [row, column] =
      last && box.top < last.top + last.height / 2 && box.bottom > last.top ? [row, column + 1] : [row + 1, 0];
    places.set(item, [row, column]);
    last = box;
  }
}

// A table that is stacked for a narrow display has its style sheet write each column's name before the cell.
function labelOfCell(cell, box, children, area) {
  const name = addedWords(cell, ["::before"]);
  const content = children[0]?.whole;
  if (!name || !content) return [];
  const isAbove = content[1] - box[1] > heightOf(content) / 2;
  const room = isAbove ? [content[0], box[1], box[2], content[1]] : [box[0], content[1], content[0], content[3]];
  return placed({ role: "text", names: [name] }, cell, room, area);
}
