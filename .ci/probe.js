// Runs inside a report, and logs each thing that is wrong with it.
addEventListener("load", () => {
  const expect = (condition, message) => condition || console.error(message);

  for (const details of document.querySelectorAll("details")) details.open = true;
  const page = document.documentElement;
  expect(innerWidth === 400, `the frame is ${innerWidth} px wide`);
  expect(page.scrollWidth <= page.clientWidth, `overflows: ${page.scrollWidth} px`);

  const tables = document.querySelectorAll("table");
  expect(tables.length > 0 || document.querySelector(".verdict.error"), "has no table");
  for (const table of tables) {
    const rows = () => [...table.tBodies[0].rows];
    for (const heading of table.tHead.rows[0].cells) {
      const column = () => rows().map(row => row.cells[heading.cellIndex]);
      const isInOrder = (a, b) => heading.matches(".n")
        ? Number(a.dataset.value) <= Number(b.dataset.value)
        : a.textContent.localeCompare(b.textContent) <= 0;
      const isAscending = cells => cells.every((cell, index) => index === 0 || isInOrder(cells[index - 1], cell));
      heading.querySelector("button").click();
      expect(isAscending(column()), `does not sort upwards by ${heading.textContent}`);
      heading.querySelector("button").click();
      expect(isAscending(column().reverse()), `does not sort downwards by ${heading.textContent}`);
    }

    const filter = table.closest("section").querySelector("input");
    const countVisibleRows = text => {
      filter.value = text;
      filter.dispatchEvent(new Event("input"));
      return rows().filter(row => row.checkVisibility()).length;
    };
    expect(!filter || (countVisibleRows("zzz") === 0 && countVisibleRows("") === rows().length), "does not filter");
  }
  console.log("probed");
});
