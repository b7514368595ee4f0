// A conversation, from the events that conversation.py gives and the page's `data.texts`.
// `markOf(event)` is nothing, or {kind: "broke" | "deciding", notes: [text, ...]}.

const SPEAKERS = { system: "System", user: "User", assistant: "Agent" };
const LONG_MESSAGE = 700;

function conversationView(events, markOf) {
  const view = make("div", "conversation", ...events.map((event) => eventView(event, markOf(event))));
  view.tabIndex = 0;
  view.role = "group";
  view.ariaLabel = "The conversation";
  return view;
}

// Call this once the view is in the page.
function scrollToBreach(view) {
  const breach = view.querySelector(".broke");
  if (breach) view.scrollTop = breach.offsetTop - Math.max(16, (view.clientHeight - breach.offsetHeight) * 0.7);
}

function eventView(event, mark) {
  const body = event.call ? recordedCallView(event) : messageView(event);
  if (mark) body.open = true;
  const notes = (mark?.notes ?? []).filter(Boolean).map((note) => make("p", "marked", note));
  return make("div", `event ${event.role ?? "call"} ${mark?.kind ?? ""}`,
    make("span", "speaker", event.call ? `Call ${event.call}` : SPEAKERS[event.role]),
    make("div", "", ...notes, body));
}

function messageView({ role, text }) {
  const said = data.texts[text];
  const whole = make("p", "said", said);
  if (role !== "system" && said.length <= LONG_MESSAGE) return whole;
  return make("details", "long", make("summary", "", said.slice(0, 200)), whole);
}

function recordedCallView({ tool, args, result }) {
  return make("details", "",
    make("summary", "", make("code", "", make("b", "", data.texts[tool]), ` ${data.texts[args]}`)),
    result === null ? make("p", "note", "The log holds no result.") : make("pre", "", data.texts[result] || "(empty)"));
}
