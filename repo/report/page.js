"use strict";

const words = document.getElementById("words");
const kind = document.getElementById("kind");
const matches = document.getElementById("matches");
const items = Array.from(document.querySelectorAll("[data-kind]"), (element) => ({
  element,
  // Pictures name other runs, which must not make this one match.
  text: Array.from(element.querySelectorAll("td, summary > span, dd"), (part) => part.textContent).join(" ").toLowerCase(),
  kind: element.dataset.kind,
}));

function filter() {
  const wanted = words.value.toLowerCase().split(/\s+/).filter(Boolean);
  let shown = 0;
  for (const item of items) {
    const fits = wanted.every((word) => item.text.includes(word)) && (!kind.value || item.kind === kind.value);
    item.element.hidden = !fits;
    if (fits) shown++;
  }
  matches.value = wanted.length || kind.value ? `Filtered: ${shown} of ${items.length} listed rows` : "";
}

function clear() {
  words.value = kind.value = "";
  filter();
}

// A link to a run opens it, even if the filter hides it.
function reveal(hash) {
  const run = document.getElementById(hash.slice(1));
  if (!(run instanceof HTMLDetailsElement)) return;
  if (run.hidden) clear();
  run.open = true;
}

words.addEventListener("input", filter);
kind.addEventListener("change", filter);
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== words && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    words.focus();
  } else if (event.key === "Escape") {
    clear();
  }
});
document.addEventListener("click", (event) => reveal(event.target.closest("a")?.getAttribute("href") ?? ""));
document.querySelector("search").hidden = false;
reveal(location.hash);
