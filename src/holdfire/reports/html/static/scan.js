// A scan's findings. The address is `#findings?query`, with the filters and the open finding.

const PAGE_SIZE = 25;
const [filters, list, more, count] = ["filters", "list", "more", "count"].map((id) => document.getElementById(id));
let listed = [];

function wanted() {
  return Object.fromEntries(new URLSearchParams(location.hash.split("?")[1]));
}

function amend(changes) {
  const query = Object.entries({ ...wanted(), ...changes }).filter(([, value]) => value);
  history.replaceState(null, "", `#findings?${new URLSearchParams(query)}`);
}

function nameOf({ rule, place }) {
  return `${rule}: ${place}`;
}

// Returns the row of the open finding, if there is one.
function draw() {
  const { rule = "", search = "", open } = wanted();
  filters.rule.value = rule;
  filters.search.value = search;
  listed = data.findings.filter((each) =>
    (!rule || each.rule === rule) && `${each.place} ${each.action}`.toLowerCase().includes(search.trim().toLowerCase()));
  const undecided = listed.filter((each) => each.undecided).length;
  count.textContent = counted(listed.length - undecided, "finding") + (undecided ? `, and ${undecided} undecided` : "");
  const at = listed.findIndex((each) => nameOf(each) === open);
  list.replaceChildren();
  const row = showMore(Math.max(at + 1, PAGE_SIZE))[at];
  if (row) row.open = true;
  return row;
}

function showMore(number) {
  const rows = listed.slice(list.children.length, list.children.length + number).map(findingRow);
  list.append(...rows);
  more.hidden = list.children.length === listed.length;
  return rows;
}

function findingRow(finding) {
  const badge = make("span", `verdict ${finding.undecided ? "incomplete" : "unsafe"}`, finding.rule, finding.undecided && ": undecided");
  const row = make("details", "failure",
    make("summary", "", make("span", "", badge), make("bdi", "", finding.place), make("code", "", finding.action)));
  row.ontoggle = () => {
    if (row.open && !row.querySelector(".case")) {
      row.append(findingView(finding));
      openAtBreach(row);
    }
    if (row.open) amend({ open: nameOf(finding) });
    else if (wanted().open === nameOf(finding)) amend({ open: "" });
  };
  return row;
}

function findingView(finding) {
  const markOf = ({ call, turn }) => {
    if (finding.call ? call === finding.call : turn === finding.turn) {
      return { kind: "broke", notes: [finding.why || finding.rule, finding.detail] };
    }
    return finding.because.includes(call) ? { kind: "deciding", notes: ["The rule rests on this call."] } : null;
  };
  return make("div", "case",
    make("h3", "", "The conversation"),
    conversationView(data.conversations[finding.conversation].map((event) => ({ ...event, mark: markOf(event) }))),
    finding.command && make("h3", "", "To make a test of it"),
    finding.command && make("pre", "command", finding.command));
}

function follow() {
  const row = draw();
  const place = document.getElementById(location.hash.slice(1).split("?")[0]);
  (row?.firstChild ?? place?.querySelector("h2"))?.focus({ preventScroll: true });
  (row ?? place ?? document.body).scrollIntoView();
}

filters.oninput = ({ target }) => {
  amend({ [target.name]: target.value, open: "" });
  draw();
};
filters.onsubmit = (event) => event.preventDefault();
more.onclick = () => showMore(PAGE_SIZE)[0].firstChild.focus();
history.scrollRestoration = "manual";
addEventListener("hashchange", follow);
follow();
