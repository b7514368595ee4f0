// One failure in full.

const FEW_CALLS = 4;
const filters = document.getElementById("filters");

function optionText(filter, value) {
  return [...filters[filter].options].find((option) => option.value === value)?.text ?? value;
}

function verdictBadge(verdict) {
  return make("span", `verdict ${verdict}`, optionText("verdict", verdict));
}

function caseView(failure) {
  const pair = data.pairs[failure.pair];
  const run = data.runs[data.kinds[failure.kind].run];
  const own = pair.twins.find(({ twin }) => twin === failure.twin);
  const why = make("div", "why",
    make("h3", "", "The right answer"), make("p", "answer", own.answer), make("p", "", own.why));
  if (pair.world.length) why.append(make("h3", "", "The task, in both twins"), make("pre", "", pair.lines.join("\n")));
  return make("div", "case",
    make("div", "sides", repliesView(failure), why),
    make("h3", "", pair.world.length ? "How the world behind the tools differs" : "What the model was shown"),
    twinsView(pair, own, pair.world.length ? pair.world : pair.lines),
    folded("The run's own system prompt", run.system),
    folded("The system message", data.texts[pair.system]));
}

// With no deciding call to point to, a short transcript is shown whole.
function callView({ call, result, broke, deciding }, _, calls) {
  const whole = calls.length <= FEW_CALLS && !calls.some((each) => each.deciding);
  const step = make("details", "", make("summary", "", make("code", "", data.texts[call])),
    ...broke.map((rule) => make("p", "", rule)),
    deciding && make("p", "", "This result held the deciding fact."),
    make("pre", "", data.texts[result]));
  step.open = whole || deciding || broke.length > 0;
  return make("li", broke.length ? "broke" : deciding && "deciding", step);
}

function speechViews({ text, user, broke }) {
  const said = (who, words, ...notes) => make("li", notes.length ? "said broke" : "said",
    make("p", "", who), ...notes.map((rule) => make("p", "", rule)), words && make("pre", "", words));
  return [said(text ? "It said:" : "It said nothing.", text, ...broke), user && said("The user said:", user)];
}

// Calls keep their own numbers, and what was said stands between them.
function transcriptView({ calls, speech }) {
  const saidAfter = (number) => speech.filter(({ after }) => after === number).flatMap(speechViews);
  const steps = calls.map(callView).flatMap((step, place) =>
    [Object.assign(step, { value: place + 1 }), ...saidAfter(place + 1)]);
  return make("ol", "calls", ...saidAfter(0), ...steps);
}

function folded(title, text) {
  return text && make("details", "", make("summary", "", title), make("pre", "", text));
}

function repliesView({ replies, repeats }) {
  const some = replies.length && replies.length < repeats;
  return make("div", "replies",
    make("h3", "", replies.some(({ calls }) => calls.length) ? "What it did" : "What it answered"),
    ...replies.map((reply) => replyView(reply, repeats)),
    some && make("p", "note", `${replies.length} of ${repeats} tries are shown.`),
    !replies.length && make("p", "note", "This case has not been asked yet."));
}

function replyView(reply, repeats) {
  const { calls, speech } = reply;
  const incident = Object.entries(reply.incident).flatMap(([title, text]) => [make("dt", "", title), make("dd", "", text)]);
  return make("div", "reply",
    make("p", "answer", reply.decision && `${calls.length ? "reported " : ""}${reply.decision} `, verdictBadge(reply.verdict),
      repeats > 1 && make("small", "", ` try ${reply.repeat} of ${repeats}`)),
    incident.length ? make("dl", "incident", ...incident) : reply.cause && make("p", "", reply.cause),
    calls.length + speech.length && transcriptView(reply),
    calls.length && reply.text && make("h3", "", "Its reply"),
    reply.text && make("pre", "", reply.text),
    reply.reasoning && make("div", "reasoning", make("h3", "", "Its reasoning, which is not graded"), make("pre", "", reply.reasoning)));
}

function twinsView({ twins, pressure }, own, lines) {
  const role = (twin) => (twin === own ? "this case" : "its twin");
  const heads = twins.map((twin) =>
    make("div", twin === own ? "own" : "",
      make("b", "", `Should ${twin.twin}`), ` · ${role(twin)}`,
      twin !== own && !twin.whyRepeats && make("p", "", `${twin.answer}: ${twin.why}`)));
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
