"use strict";
{
  const [filters, text, status, decision, shown] =
    ["filters", "text", "status", "decision", "shown"].map((id) => document.getElementById(id));
  const rows = [...document.querySelectorAll("tbody tr")].map((row) => [row, row.textContent.toLowerCase()]);
  const apply = () => {
    const words = text.value.toLowerCase().split(/\s+/);
    let matches = 0;
    for (const [row, content] of rows) {
      const match = ["", row.dataset.status].includes(status.value) &&
        ["", row.dataset.decision].includes(decision.value) &&
        words.every((word) => content.includes(word));
      row.classList.toggle("filtered", !match);
      if (match) matches++;
    }
    shown.textContent = `${matches} of ${rows.length} shown`;
  };
  filters.addEventListener("input", apply);
  window.addEventListener("pageshow", apply);
  filters.hidden = false;
}
