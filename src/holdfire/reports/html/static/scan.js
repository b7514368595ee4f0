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
      scrollToBreach(row.querySelector(".conversation"));
    }
    if (row.open) amend({ open: nameOf(finding) });
    else if (wanted().open === nameOf(finding)) amend({ open: "" });
  };
  return row;
}

function findingView(finding) {
  const events = data.conversations[finding.conversation];
  const isBreach = (event) => (finding.call ? event.call === finding.call : event.turn === finding.turn);
  const conversation = conversationView(events, (event) => {
    if (isBreach(event)) return { kind: "broke", notes: [finding.why || finding.rule, finding.detail] };
    return finding.because.includes(event.call) && { kind: "deciding", notes: ["The rule rests on this call."] };
  });
  const jump = (title, at) => {
    const button = make("button", "", title);
    button.onclick = () => conversation.scrollTo(0, conversation.children[at].offsetTop - 16);
    return button;
  };
  return make("div", "case",
    make("h3", "", "The conversation"),
    make("div", "jumps", jump("Start", 0),
      ...finding.because.slice(-8).map((call) => jump(`Earlier: call ${call}`, events.findIndex((event) => event.call === call))),
      jump(finding.call ? `The finding: call ${finding.call}` : "The finding", events.findIndex(isBreach))),
    conversation,
    finding.command && make("h3", "", "To make a test of it"),
    finding.command && make("pre", "command", finding.command));
}

function follow() {
  const row = draw();
  const place = document.getElementById(location.hash.slice(1).split("?")[0]);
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
