"use strict";
const STEP = 10;
const element = (id) => document.getElementById(id);
const examples = JSON.parse(element("data").textContent);
const searchable = examples.map((example) => Object.values(example).flat(2).join("\n").toLowerCase());
let matching = [];

// Users' text only ever becomes a text node.
function make(tag, content, className = "") {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...[content].flat().filter(Boolean));
  return made;
}
const text = (content) => content && Object.assign(make("div", content, "text"), { dir: "auto", tabIndex: 0 });
const columns = (parts, empty) =>
  make("div", parts.map(([title, content]) => make("div", [make("h4", title), text(content || empty)])), "sides");

function card(example) {
  const about = [`id ${example.id}`, example.category, example.rater, ...example.kinds].filter(Boolean).join(" · ");
  return make("article", [
    make("h3", example.verdict),
    make("p", about, "quiet"),
    text(example.prompt),
    example.guidance && make("details", [make("summary", "Reference and checklist"), text(example.guidance)]),
    columns(example.sides, "(empty)"),
    columns(example.notes, ""),
  ]);
}

function showMore() {
  const list = element("list");
  list.append(...matching.slice(list.children.length, list.children.length + STEP).map(card));
  element("more").hidden = list.children.length >= matching.length;
}

function filter() {
  const [search, kind, category] = ["search", "kind", "category"].map((id) => element(id).value);
  const words = search.toLowerCase().split(/\s+/);
  matching = examples.filter(
    (example, n) =>
      (!kind || example.kinds.includes(kind)) &&
      (!category || example.category === category) &&
      words.every((word) => searchable[n].includes(word)),
  );
  element("found").textContent = `${matching.length} of ${examples.length} match`;
  element("list").replaceChildren();
  showMore();
}

const categories = [...new Set(examples.map((example) => example.category))].filter(Boolean).sort();
element("category").append(...categories.map((name) => new Option(name, name)));
element("category").parentElement.hidden = !categories.length;
for (const id of ["search", "kind", "category"]) element(id).addEventListener("input", filter);
element("more").addEventListener("click", showMore);
filter();
