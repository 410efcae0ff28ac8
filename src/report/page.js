for (const table of document.querySelectorAll("table")) {
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];

  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    headings.forEach(other => other.removeAttribute("aria-sort"));
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const order = (a, b) => "value" in a.dataset
      ? Math.sign(a.dataset.value - b.dataset.value) || 0
      : a.textContent.localeCompare(b.textContent);
    body.append(...[...body.rows].sort((a, b) => sign * order(a.cells[column], b.cells[column])));
  }));

  table.closest("section").querySelector("input")?.addEventListener("input", ({ target }) => {
    const words = target.value.toLowerCase().split(/[\s+]+/);
    for (const row of body.rows) {
      row.hidden = !words.every(word => row.textContent.toLowerCase().includes(word));
    }
  });
}
