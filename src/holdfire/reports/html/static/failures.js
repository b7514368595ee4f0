// The list of failures, drawn from the filters and the open case that the address holds.

const PAGE_SIZE = 12;
const SELECTS = ["suite", "model", "capability", "verdict"];
const [list, more, count, narrowed, absent] =
  ["list", "more", "count", "narrowed", "absent"].map((id) => document.getElementById(id));
let listed = [];

// A gate's further tries are in no table, so they count only for its own links and for a search.
function wrongAnswers({ answers, further }, { verdict, group, search }) {
  const counts = ([name]) => (verdict === "act_or_hold" ? name !== "misdirected" : !verdict || name === verdict);
  const sum = (wrong) => total(Object.fromEntries(Object.entries(wrong).filter(counts)));
  return sum(answers) + (search || group?.startsWith(data.gateGroup) ? sum(further) : 0);
}

function matches(kind, wanted) {
  const facts = { ...kind, ...data.runs[kind.run] };
  const fits = (name) => !wanted[name] || [facts[name]].flat().includes(wanted[name]);
  return ["suite", "model", "run", "capability", "group"].every(fits) && wrongAnswers(kind, wanted) > 0;
}

function runsOf(model, suite) {
  return data.runs.filter((run) => run.model === model && run.suite === suite);
}

// A case is named by its id, and by the label, suite and start of its run.
function caseAddress(failure) {
  const { model, suite, run } = data.runs[data.kinds[failure.kind].run];
  return { case: failure.id, by: model, in: suite, at: run };
}

function isCase(failure, wanted) {
  return Object.entries(caseAddress(failure)).every(([name, value]) => wanted[name] === value);
}

// Returns the row of the open case, if there is one.
function showFailures(wanted, rows = 0) {
  for (const name of [...SELECTS, "search"]) filters[name].value = wanted[name] ?? "";
  const search = wanted.search?.trim().toLowerCase() ?? "";
  const fits = data.kinds.map((kind) => matches(kind, wanted));
  listed = data.cases.filter(({ kind, id }) => fits[kind] && id.toLowerCase().includes(search));
  count.textContent = search ? `${counted(listed.length, "failed case")} on this page` : tally(fits, wanted);

  const run = data.runs.find((each) => each.run === wanted.run && each.model === wanted.model);
  const unknown = [...SELECTS.filter((name) => wanted[name] && !filters[name].value), ...(wanted.run && !run ? ["run"] : [])];
  const isOnlyRun = run && runsOf(run.model, wanted.suite).length === 1;
  const chips = new Set([...unknown, !isOnlyRun && "run", "group"].filter((name) => wanted[name]));
  narrowed.replaceChildren(...[...chips].map((name) => chip(name, (name === "run" && run?.name) || wanted[name])));

  const open = listed.findIndex((failure) => isCase(failure, wanted));
  absent.replaceChildren(...unknown.flatMap((name) => [`This report has no ${name} `, make("bdi", "", wanted[name]), ". "]));
  if (wanted.case && !wanted.at) {
    absent.append("The link does not say which run it means. Search for case ", make("bdi", "", wanted.case), ".");
  } else if (wanted.case && open < 0) {
    absent.append("This page does not hold that failure of case ", make("bdi", "", wanted.case), ": holdfire show prints any case.");
  }
  list.replaceChildren();
  const row = showMore(Math.max(rows, open + 1, PAGE_SIZE))[open];
  if (row) openRow(row, listed[open], wanted.try);
  return row;
}

function openRow(row, failure, wantedTry) {
  if (!row.querySelector(".case")) row.append(caseView(failure, wantedTry, (number) => amend({ ...caseAddress(failure), try: number })));
  row.open = true;
  openAtBreach(row);
}

function tally(fits, wanted) {
  const kinds = data.kinds.filter((_, at) => fits[at]);
  const cases = kinds.reduce((sum, kind) => sum + kind.count, 0);
  const answers = kinds.reduce((sum, kind) => sum + wrongAnswers(kind, wanted), 0);
  return counted(cases, "failed case") +
    (listed.length < cases ? `, of which this page holds ${listed.length.toLocaleString("en")}` : "") +
    (answers > cases && !wanted.group?.startsWith(data.gateGroup) ? ` (${counted(answers, "wrong answer")} over the repeats)` : "");
}

function chip(name, text) {
  const remove = button(make("bdi", "", name === "group" ? text.replaceAll("_", " ") : text), () => {
    refine({ [name]: "" });
    filters.verdict.focus();
  }, "chip");
  remove.append(" ×");
  remove.ariaLabel = `Remove the filter ${text}`;
  return remove;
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
    make("span", "badges", ...badges(failure)),
    make("bdi", "", run.name),
    make("span", "", [optionText("capability", kind.capability), family?.replaceAll("_", " ")].filter(Boolean).join(" · ")),
    make("span", "note", optionText("suite", run.suite)),
    make("code", "", failure.name));
  const row = make("details", "failure", summary);
  summary.onclick = (event) => {
    event.preventDefault();
    if (row.open) {
      row.open = false;
      if (isCase(failure, addressed().wanted)) amend(NO_CASE);
    } else {
      openRow(row, failure);
      amend({ ...NO_CASE, ...caseAddress(failure) });
    }
  };
  return row;
}

function badges({ scored, further }) {
  const wrong = (counts) => Object.keys(counts).filter((verdict) => !NOT_MISTAKES[verdict]);
  return [
    ...wrong(scored).map((verdict) => (total(scored) > 1 ? countBadge(verdict, scored) : verdictBadge(verdict))),
    wrong(further).length && make("small", "", "asked again:"),
    ...wrong(further).map((verdict) => countBadge(verdict, further)),
  ];
}

filters.oninput = ({ target }) => {
  const anotherRun = target.name === "suite" || target.name === "model";
  refine({ [target.name]: target.value, ...(anotherRun && { run: "" }) });
};
filters.onsubmit = (event) => event.preventDefault();
more.onclick = () => showMore(PAGE_SIZE)[0].firstChild.focus();
