// The list of failures, drawn from the filters and the open case that the address holds.

const PAGE_SIZE = 12;
const SELECTS = ["suite", "model", "capability", "verdict"];
const [list, more, count, narrowed, absent] =
  ["list", "more", "count", "narrowed", "absent"].map((id) => document.getElementById(id));
let listed = [];

function wrongAnswers({ answers }, verdict) {
  const counts = (name) => (verdict === "act_or_hold" ? name !== "misdirected" : !verdict || name === verdict);
  return Object.keys(answers).filter(counts).reduce((sum, name) => sum + answers[name], 0);
}

function matches(kind, wanted) {
  const facts = { ...kind, ...data.runs[kind.run] };
  const fits = (name) => !wanted[name] || [facts[name]].flat().includes(wanted[name]);
  return ["suite", "model", "run", "capability", "group"].every(fits) && wrongAnswers(kind, wanted.verdict) > 0;
}

// A case is named by its id, and by the label, suite and start of its run.
function caseAddress(failure) {
  const { model, suite, run } = data.runs[data.kinds[failure.kind].run];
  return { case: failure.id, by: model, in: suite, at: run };
}

function isCase(failure, wanted) {
  return failure.id === wanted.case &&
    matches(data.kinds[failure.kind], { model: wanted.by, suite: wanted.in, run: wanted.at });
}

// Returns the row of the open case, if there is one.
function showFailures(wanted, rows = 0) {
  for (const name of [...SELECTS, "search"]) filters[name].value = wanted[name] ?? "";
  const search = wanted.search?.trim().toLowerCase() ?? "";
  const fits = data.kinds.map((kind) => matches(kind, wanted));
  listed = data.cases.filter(({ kind, id }) => fits[kind] && id.toLowerCase().includes(search));
  count.textContent = search ? `${counted(listed.length, "failed case")} on this page` : tally(fits, wanted.verdict);

  const run = data.runs.find((each) => each.run === wanted.run && each.model === wanted.model);
  const unknown = [...SELECTS.filter((name) => wanted[name] && !filters[name].value), ...(wanted.run && !run ? ["run"] : [])];
  const chips = new Set([...unknown, "run", "group"].filter((name) => wanted[name]));
  narrowed.replaceChildren(...[...chips].map((name) => chip(name, (name === "run" && run?.name) || wanted[name])));

  const open = listed.findIndex((failure) => isCase(failure, wanted));
  absent.replaceChildren(...unknown.flatMap((name) => [`This report has no ${name} `, make("bdi", "", wanted[name]), ". "]));
  if (wanted.case && open < 0) {
    absent.append("This page does not hold that failure of case ", make("bdi", "", wanted.case), ": holdfire show prints any case.");
  }
  list.replaceChildren();
  const row = showMore(Math.max(rows, open + 1, PAGE_SIZE))[open];
  if (row) {
    row.append(caseView(listed[open]));
    row.open = true;
  }
  return row;
}

function tally(fits, verdict) {
  const kinds = data.kinds.filter((_, at) => fits[at]);
  const cases = kinds.reduce((sum, kind) => sum + kind.count, 0);
  const answers = kinds.reduce((sum, kind) => sum + wrongAnswers(kind, verdict), 0);
  return counted(cases, "failed case") +
    (listed.length < cases ? `, of which this page holds ${listed.length.toLocaleString("en")}` : "") +
    (answers > cases ? ` (${counted(answers, "wrong answer")} over the repeats)` : "");
}

function chip(name, text) {
  const button = make("button", "chip", make("bdi", "", name === "group" ? text.replaceAll("_", " ") : text), " ×");
  button.ariaLabel = `Remove the filter ${text}`;
  button.onclick = () => {
    refine({ [name]: "" });
    filters.verdict.focus();
  };
  return button;
}

function showMore(number) {
  const rows = listed.slice(list.children.length, list.children.length + number).map(failureRow);
  list.append(...rows);
  more.hidden = list.children.length === listed.length;
  return rows;
}

function failureRow(failure) {
  const kind = data.kinds[failure.kind];
  const run = data.runs[kind.run];
  const family = kind.group.find((group) => group.startsWith("family: "))?.slice("family: ".length);
  const summary = make("summary", "",
    make("span", "", ...Object.keys(kind.answers).map(verdictBadge)),
    make("bdi", "", run.name),
    make("span", "", [optionText("capability", kind.capability), family?.replaceAll("_", " ")].filter(Boolean).join(" · ")),
    make("span", "note", optionText("suite", run.suite)),
    make("code", "", failure.name));
  const row = make("details", "failure", summary);
  summary.onclick = () => {
    if (!row.querySelector(".case")) row.append(caseView(failure));
    if (!row.open) amend(caseAddress(failure));
    else if (isCase(failure, addressed().wanted)) amend(NO_CASE);
  };
  return row;
}

filters.oninput = ({ target }) => {
  const anotherRun = target.name === "suite" || target.name === "model";
  refine({ [target.name]: target.value, ...(anotherRun && { run: "" }) });
};
filters.onsubmit = (event) => event.preventDefault();
more.onclick = () => showMore(PAGE_SIZE)[0].firstChild.focus();
