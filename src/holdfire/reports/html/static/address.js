// The address is `#place?query`: a section, then the suite, the filters and the open case.
// Each entry of the history also remembers the scroll, the folds and the link that was followed.

const NO_CASE = { case: "", by: "", in: "", at: "", try: "" };
const links = [...document.querySelectorAll("a[href]")];
const folds = [...document.querySelectorAll("details, .show-all input")];
const unfolded = (fold) => (fold.matches("input") ? "checked" : "open");

function addressed(hash = location.hash) {
  const [, place, query] = hash.match(/^#?([^?]*)\??(.*)$/);
  return { place, wanted: Object.fromEntries(new URLSearchParams(query)) };
}

function address(place, wanted) {
  const query = new URLSearchParams(Object.entries(wanted).filter(([, value]) => value));
  return `#${place}${query.size ? `?${query}` : ""}`;
}

function amend(changes) {
  history.replaceState(null, "", address("failures", { ...addressed().wanted, ...changes }));
}

// Another suite's tab has another height, which must not move the filters.
function refine(changes) {
  const top = filters.getBoundingClientRect().top;
  amend({ ...changes, ...NO_CASE });
  draw();
  scrollBy(0, filters.getBoundingClientRect().top - top);
}

function draw(rows) {
  const { wanted } = addressed();
  const suites = [...document.querySelectorAll(".suite")];
  const chosen = document.getElementById(`?suite=${wanted.suite ?? wanted.in}`) ?? suites[0];
  for (const suite of suites) suite.classList.toggle("away", suite !== chosen);
  document.querySelectorAll(".tabs a").forEach((tab, at) => { tab.ariaCurrent = suites[at] === chosen; });
  return showFailures(wanted, rows);
}

// `toHeading` is for a link to a section, which leads there even while a case is open.
function follow({ toHeading }) {
  const { state } = history;
  if (state?.folds) folds.forEach((fold, at) => { fold[unfolded(fold)] = state.folds[at]; });
  const opened = draw(state?.rows);
  const place = addressed().place || (absent.textContent ? "failures" : "");
  const section = document.getElementById(place);
  const row = place === "failures" && !toHeading ? opened : null;
  const link = links[state?.link];
  (link ?? row?.firstChild ?? section?.querySelector("h2[tabindex]"))?.focus({ preventScroll: true });
  if (link || (state && !row)) scrollTo(0, state.scroll);
  else (row ?? section ?? document.body).scrollIntoView();
  // A wide table may have been scrolled sideways to it.
  link?.closest(".scroll")?.scrollTo(state.sideways, 0);
}

function remember(link) {
  history.replaceState({
    scroll: scrollY,
    sideways: link.closest(".scroll")?.scrollLeft,
    rows: list.children.length,
    folds: folds.map((fold) => fold[unfolded(fold)]),
    link: links.indexOf(link),
  }, "");
}

links.forEach((link) => link.addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  remember(link);
  // A link to a section keeps the suite, the filters and the open case.
  const { place, wanted } = addressed(link.getAttribute("href"));
  history.pushState(null, "", address(place, wanted.suite ? wanted : addressed().wanted));
  follow({ toHeading: !wanted.suite });
}));
history.scrollRestoration = "manual";
addEventListener("scrollend", () => remember(document.activeElement));
addEventListener("popstate", follow);
follow({});
