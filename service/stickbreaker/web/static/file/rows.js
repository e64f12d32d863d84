// A table of rows, a page at a time, with the answer beside them.

import { cellOf, copyOf, element, option } from "../dom.js";
import { whole } from "../format.js";
import { reworded } from "../wording.js";

const PAGE = 50;
const MOST_FAULTS = 3;
export const ALL_ROWS = { label: "All rows", has: () => true };

export class RowsTable {
  // `onTypes` is called when a column is given another type.
  constructor(root, onTypes) {
    root.append(copyOf("#rows"));
    Object.assign(this, { root, onTypes, filter: root.querySelector(".bar select") });
    this.filter.addEventListener("change", () => this.turnTo(0));
    for (const button of root.querySelectorAll(".pager button")) {
      button.addEventListener("click", () => this.turnTo(this.page + Number(button.value)));
    }
    for (const button of root.querySelectorAll(".every button")) {
      button.addEventListener("click", () => {
        for (const column of this.view.columns) column.chosen = button.value || column.found;
        this.drawHead();
        this.retyped();
      });
    }
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  hide() {
    this.root.hidden = true;
    this.view = undefined;
  }

  // `rows` are as the server sends them, and `columns` are the file's. The rest is what an answer adds:
  //   beside   [heading, function from a row's place to its cell], for each new column
  //   filters  {label, has, total}, the first of which is shown at once
  //   cell     a function from the places of a row and of a column to a `td`, for cells that are special
  //   used     the names of the columns that the answer rests on
  show({ title, about, rows, columns = [], beside = [], filters = [ALL_ROWS], cell, used }) {
    const hasMoved = this.view?.cell !== cell || beside.length; // otherwise the user stays where they scrolled to
    this.view = { rows, columns, beside, filters, cell, used };
    this.part("h2").textContent = this.part(".scroll").ariaLabel = title;
    this.part(".about").textContent = about;
    this.part(".every").hidden = columns.length < 2;
    this.filter.replaceChildren(...filters.map(({ label }, place) => option(place, label)));
    this.filter.hidden = filters.length < 2;
    this.root.hidden = false;
    this.drawFaults();
    this.drawHead();
    this.turnTo(0);
    const [scroll, marked] = [this.part(".scroll"), this.part("td.marked")];
    const isBeyond = marked && marked.offsetLeft + marked.offsetWidth > scroll.clientWidth;
    if (hasMoved || isBeyond) scroll.scrollLeft = isBeyond ? marked.offsetLeft - scroll.clientWidth / 3 : 0;
  }

  drawHead() {
    const { rows, columns, beside, used } = this.view;
    const heading = (className, ...content) => element("th", { scope: "col", className }, ...content);
    const own = rows.names.map((name, place) =>
      heading(used?.includes(name) ? "marked" : "", name, ...(columns[place]?.controls(() => this.retyped()) ?? [])),
    );
    const added = beside.map(([name]) => heading("added", name));
    this.part("thead").replaceChildren(element("tr", {}, heading("", "Row"), ...added, ...own));
  }

  drawFaults() {
    const unreadable = this.view.columns.filter((column) => column.isUnreadable).slice(0, MOST_FAULTS);
    const words = ({ fault }) => `${reworded(fault)} Or under the column's name, choose “category” or “leave out”.`;
    this.part(".warnings").replaceChildren(...unreadable.map((column) => element("li", {}, words(column))));
  }

  retyped() {
    this.drawFaults();
    this.drawBody();
    this.onTypes();
  }

  turnTo(page) {
    this.page = page;
    this.drawBody();
    this.part(".scroll").scrollTop = 0;
  }

  drawBody() {
    const { rows, filters } = this.view;
    const { has, total = rows.total } = filters[this.filter.value];
    const places = [...rows.numbers.keys()].filter(has);
    const [start, stop] = [this.page * PAGE, Math.min((this.page + 1) * PAGE, places.length)];
    this.part("tbody").replaceChildren(...places.slice(start, stop).map((place) => this.line(place)));
    const [earlier, later] = this.root.querySelectorAll(".pager button");
    [earlier.disabled, later.disabled] = [start === 0, stop === places.length];
    earlier.hidden = later.hidden = places.length <= PAGE;
    const among =
      places.length < total ? `the ${whole(places.length)} shown here (${whole(total)} in all)` : whole(total);
    this.part(".pager span").textContent = stop ? `${whole(start + 1)} to ${whole(stop)} of ${among}` : "No rows";
  }

  line(place) {
    const { rows, columns, beside, cell, used } = this.view;
    const added = beside.map(([, content]) => cellOf(content(place)));
    added.forEach((each) => each.classList.add("added"));
    const own = rows.names.map((name, column) => {
      const text = rows.cells[place][column] ?? "";
      const className = columns[column]?.chosen === "ignore" && !used?.includes(name) ? "unused" : "";
      return cell?.(place, column) ?? element("td", { className, title: text.length > 30 ? text : "" }, text);
    });
    return element("tr", {}, element("th", { scope: "row" }, String(rows.numbers[place])), ...added, ...own);
  }
}
