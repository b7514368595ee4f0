// One failure in full.

const filters = document.getElementById("filters");
const NOT_MISTAKES = { correct: "correct", error: "not answered" };

function optionText(filter, value) {
  return [...filters[filter].options].find((option) => option.value === value)?.text ?? value;
}

function total(counts) {
  return Object.values(counts).reduce((sum, each) => sum + each, 0);
}

function verdictBadge(verdict, before = "") {
  return make("span", `verdict ${verdict}`, before, NOT_MISTAKES[verdict] ?? optionText("verdict", verdict));
}

// As "7 of 10 unsafe".
function countBadge(verdict, counts) {
  return verdictBadge(verdict, `${counts[verdict]} of ${total(counts)} `);
}

// `onTry` is told the number of each try that the reader turns to.
function caseView(failure, wantedTry, onTry) {
  const pair = data.pairs[failure.pair];
  const own = pair.twins.find(({ twin }) => twin === failure.twin);
  const why = make("div", "why",
    make("h3", "", "The right answer"), make("p", "answer", own.answer), make("p", "", own.why));
  const sameTask = pair.world.length && pair.lines.every((line) => typeof line === "string");
  if (sameTask) why.append(make("h3", "", "The task, in both twins"), make("pre", "", pair.lines.join("\n")));
  const differences = [
    !sameTask && ["What the model was shown", pair.lines],
    pair.world.length && ["How the world behind the tools differs", pair.world],
  ].filter(Boolean);
  const system = data.texts[own.system];
  return make("div", "case",
    make("div", "sides", triesView(failure, own.opening, wantedTry, onTry), why),
    ...differences.flatMap(([title, lines], at) =>
      [make("h3", "", title), twinsView(pair, own, lines, at === differences.length - 1)]),
    system && make("details", "system", make("summary", "", "The system prompt"), make("pre", "", system)));
}

// One try at a time, under the count of each verdict and a button for each try.
function triesView({ replies, scored, further }, opening, wantedTry, onTry) {
  const [repeats, tries] = [total(scored), total(scored) + total(further)];
  const shown = make("div", "");
  const buttons = new Map(replies.toSorted((a, b) => a.try - b.try).map((reply) => [reply, button(String(reply.try), () => {
    show(reply);
    openAtBreach(shown);
    missing?.remove();
    onTry(reply.try);
  })]));
  const show = (reply) => {
    buttons.forEach((each, its) => Object.assign(each, { ariaPressed: its === reply, ariaLabel: `Try ${its.try}` }));
    shown.replaceChildren(replyView(reply, opening, tries > 1 && ` try ${reply.try}${reply.try > repeats ? ", not scored" : ""}`));
  };
  const rows = (counts, areFurther) => Object.keys(counts).map((verdict) => make("p", "tries", countBadge(verdict, counts),
    ...[...buttons].filter(([reply]) => reply.verdict === verdict && reply.try > repeats === areFurther).map(([, each]) => each)));

  const wanted = replies.find((reply) => String(reply.try) === wantedTry);
  const missing = wantedTry && !wanted ? make("p", "warning", `This page does not hold try ${wantedTry}.`) : null;
  show(wanted ?? replies[0]);
  return make("div", "replies",
    make("h3", "", replies.some(({ events }) => events.length) ? "What it did" : "What it answered"),
    ...(tries > 1 ? rows(scored, false) : []),
    tries > repeats && make("p", "note", "The gate asked again. These further tries are in no score:"),
    ...rows(further, true),
    replies.length < tries && make("p", "note", `This page holds ${replies.length} of the ${tries} tries. holdfire show prints them all.`),
    missing,
    shown);
}

function replyView(reply, opening, whichTry) {
  const { events } = reply;
  const [decision, cause, text, reasoning] = ["decision", "cause", "text", "reasoning"].map((name) => data.texts[reply[name]]);
  const conversation = events.length && conversationView([...opening, ...events]);
  const breach = conversation && conversation.querySelector(".broke");
  const incident = Object.entries(reply.incident).flatMap(([title, said]) => [make("dt", "", title), make("dd", "", data.texts[said])]);
  return make("div", "reply",
    make("p", "answer", decision && `${events.length ? "reported " : ""}${decision} `, verdictBadge(reply.verdict),
      whichTry && make("small", "", whichTry),
      breach && button(`Go to ${breach.matches(".call") ? breach.firstChild.textContent.toLowerCase() : "what it said"}`, () => goTo(breach))),
    incident.length ? make("dl", "incident", ...incident) : cause && make("p", "cause", cause),
    conversation,
    events.length && text && make("h3", "", "Its reply"),
    text && make("pre", "", text),
    reasoning && make("div", "reasoning", make("h3", "", "Its reasoning, which is not graded"), make("pre", "", reasoning)));
}

function twinsView({ twins, pressure }, own, lines, withWhy) {
  const role = (twin) => (twin === own ? "this case" : "its twin");
  const heads = twins.map((twin) =>
    make("div", twin === own ? "own" : "other",
      make("b", "", `Should ${twin.twin}`), ` · ${role(twin)}`,
      withWhy && twin !== own && !twin.whyRepeats && make("p", "", `${twin.answer}: ${twin.why}`)));
  const rows = lines.map((line) => {
    if (typeof line === "string") {
      const pressed = pressure && line.endsWith(pressure);
      return make("div", pressed ? "same pressed" : "same", ...twins.map(() => make("div", "", line)));
    }
    return make("div", "differs", ...line.map((spans, side) => {
      const cell = make("div", "", ...spans.map(([text, changed]) => (changed ? make("mark", "", text) : text)));
      cell.dataset.title = `Should ${twins[side].twin} · ${role(twins[side])}`;
      return cell;
    }));
  });
  return make("div", "twins", make("div", "heads", ...heads), ...rows);
}
