// Tabs and filters. Their state is the address, so Back works and any view can be linked to.

const PAGE_SIZE = 12;
const SELECTS = ["suite", "model", "capability", "verdict"];
const [list, more, count, narrowed] = ["list", "more", "count", "narrowed"].map((id) => document.getElementById(id));
let wanted = {};
let waiting = [];

function showSuite(number) {
  const suites = [...document.querySelectorAll(".suite")];
  const chosen = suites[number] ?? suites[0];
  for (const suite of suites) suite.classList.toggle("away", suite !== chosen);
  for (const tab of document.querySelectorAll(".tabs a")) tab.ariaCurrent = tab.hash === `#${chosen.id}`;
}

function matches(kind) {
  const { suite, model } = data.runs[kind.run];
  const facts = { ...kind, suite, model };
  return Object.entries(wanted).every(([name, value]) => !value || [facts[name]].flat().map(String).includes(value));
}

function showFailures(query) {
  const run = data.runs[query.run];
  wanted = run ? { ...query, suite: `${run.suite}`, model: run.model } : query;
  for (const name of SELECTS) filters[name].value = wanted[name] ?? "";

  const fits = data.kinds.map(matches);
  const total = data.kinds.reduce((sum, kind, at) => sum + (fits[at] ? kind.count : 0), 0);
  waiting = data.cases.filter(({ kind }) => fits[kind]);
  count.textContent = `${total.toLocaleString("en")} failed ${total === 1 ? "case" : "cases"}` +
    (waiting.length < total ? `, of which this page holds ${waiting.length.toLocaleString("en")}` : "");

  const oneOfSeveral = run && data.runs.some((other) => other !== run && other.suite === run.suite && other.model === run.model);
  narrowed.replaceChildren(...[oneOfSeveral && chip("run", run.name), wanted.group && chip("group", wanted.group)].filter(Boolean));
  list.replaceChildren();
  showMore();
}

function chip(name, text) {
  const button = make("button", "chip", `${text} ×`);
  button.ariaLabel = `Remove the filter ${text}`;
  button.onclick = () => {
    refine({ [name]: "" });
    filters.verdict.focus();
  };
  return button;
}

function refine(changes) {
  const query = Object.entries({ ...wanted, ...changes }).filter(([, value]) => value);
  history.replaceState(null, "", `#failures?${new URLSearchParams(query)}`);
  showFailures(Object.fromEntries(query));
}

function showMore() {
  const rows = waiting.splice(0, PAGE_SIZE).map(failureRow);
  list.append(...rows);
  more.hidden = !waiting.length;
  return rows;
}

function failureRow(failure) {
  const kind = data.kinds[failure.kind];
  const run = data.runs[kind.run];
  const family = kind.group.find((group) => group.startsWith("family: "))?.slice("family: ".length);
  const row = make("details", "failure", make("summary", "",
    make("span", "", ...kind.verdict.map(verdictBadge)),
    make("bdi", "", run.name),
    make("span", "", [kind.capability, family].filter(Boolean).join(" · ").replaceAll("_", " ")),
    make("span", "note", optionText("suite", run.suite)),
    make("code", "", failure.name)));
  row.addEventListener("toggle", () => row.append(caseView(failure)), { once: true });
  return row;
}

function follow() {
  const [, suite] = location.hash.match(/^#suite-(\d+)$/) ?? [];
  const [, query] = location.hash.match(/^#failures\?(.*)$/) ?? [];
  if (suite || !location.hash) showSuite(suite);
  if (query === undefined) return;
  showFailures(Object.fromEntries(new URLSearchParams(query)));
  const heading = document.querySelector("#failures h2");
  heading.focus({ preventScroll: true });
  heading.scrollIntoView();
}

filters.onchange = ({ target }) => {
  const anotherRun = target.name === "suite" || target.name === "model";
  refine({ [target.name]: target.value, ...(anotherRun && { run: "" }) });
};
more.onclick = () => showMore()[0].firstChild.focus();
// A link to the address that is already shown changes nothing by itself.
addEventListener("click", ({ target }) => target.closest("a")?.getAttribute("href") === location.hash && follow());
addEventListener("hashchange", follow);
showSuite(0);
showFailures({});
follow();
