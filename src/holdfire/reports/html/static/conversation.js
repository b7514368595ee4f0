// A conversation, from the events that conversation.py gives and the page's `data.texts`.
// An event may have a `mark`: {kind: "broke" | "deciding", notes: [text, ...]}.

const SPEAKERS = { system: "System", user: "User", assistant: "Agent" };
const LONG_MESSAGE = 700;
const FEW_CALLS = 4;
const MOST_JUMPS = 8;
const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;

function conversationView(events) {
  // With no deciding call to point to, a short conversation is shown whole.
  const whole = events.filter(({ call }) => call).length <= FEW_CALLS && !events.some(({ mark }) => mark?.kind === "deciding");
  const views = events.map((event) => eventView(event, whole));
  const frame = Object.assign(make("div", "conversation", ...views), { tabIndex: 0, role: "group", ariaLabel: "The conversation" });
  const marked = events.flatMap((event, at) => (event.mark ? [button(jumpTitle(event), () => goTo(views[at]))] : []));
  const shown = marked.length > MOST_JUMPS ? [...marked.slice(0, MOST_JUMPS - 1), marked.at(-1)] : marked;
  const isLong = !whole || events.length > 2 * FEW_CALLS;
  return make("div", "",
    isLong && make("div", "jumps", button("Start", () => goTo(views[0])), ...shown, button("End", () => goTo(views.at(-1)))),
    frame);
}

function jumpTitle({ call, mark }) {
  return `${mark.kind === "broke" ? "Broke a rule" : "Evidence"}: ${call ? `call ${call}` : "what it said"}`;
}

// Call this once `holder` is in the page. It moves the conversation in it, and not the page.
function openAtBreach(holder) {
  const breach = holder.querySelector(".event.broke");
  if (!breach) return;
  const frame = breach.parentElement;
  frame.scrollTop = breach.offsetTop - Math.max(frame.clientHeight / 4, (frame.clientHeight - breach.offsetHeight) * 0.7);
}

function goTo(view) {
  const frame = view.parentElement;
  frame.scrollTop = view.offsetTop - 8;
  frame.scrollIntoView({ block: "nearest" });
  view.tabIndex = -1;
  view.focus({ preventScroll: true });
}

function eventView(event, whole) {
  const { call, role, mark } = event;
  const body = call ? callView(event) : messageView(event);
  if (mark || (call && whole)) body.open = true;
  return make("div", `event ${role ?? "call"} ${mark?.kind ?? ""}`,
    make("span", "speaker", call ? `Call ${call}` : SPEAKERS[role]),
    make("div", "",
      ...(mark?.notes ?? []).filter(Boolean).map((note) => make("p", "marked", note)),
      event.with && make("p", "together", `In the same turn as call ${event.with}`),
      body));
}

function messageView({ role, text }) {
  const said = data.texts[text];
  if (!said.trim()) return make("p", "note", "It said nothing.");
  const whole = make("p", "said", said);
  if (role !== "system" && said.length <= LONG_MESSAGE) return whole;
  return make("details", "long", make("summary", "", make("span", "preview", said.slice(0, 200))), whole);
}

// An open call has its text below the summary, where it can be selected without folding it.
function callView({ tool, args, result, failed }) {
  const given = data.texts[args];
  return make("details", "",
    make("summary", "", make("code", "", make("b", "", data.texts[tool]), failed && make("span", "failed", " failed"),
      make("span", "preview", ` ${given.slice(0, 200)}`))),
    given !== "{}" && make("pre", "arguments", indented(given)),
    make("p", "together", result === null ? "The log holds no result." : failed ? "It got this error:" : "It got:"),
    result !== null && make("pre", "result", indented(data.texts[result]) || "(empty)"));
}

// The text if it is JSON, or else each of its lines that is, with a line for each value.
function indented(text) {
  return indentedJson(text) ?? text.split("\n").map((line) => indentedJson(line) ?? line).join("\n");
}

// Only white space changes: writing parsed values again would round long numbers and drop keys.
function indentedJson(text) {
  if (!/^\s*[{[]/.test(text)) return null;
  try {
    JSON.parse(text);
  } catch {
    return null;
  }
  let depth = 0;
  const newLine = (step) => `\n${"  ".repeat(Math.min(depth += step, 20))}`;
  return text.match(JSON_TOKEN).map((token) => {
    if (token === "{" || token === "[") return token + newLine(1);
    if (token === "}" || token === "]") return newLine(-1) + token;
    return token === "," ? `,${newLine(0)}` : token === ":" ? ": " : token;
  }).join("");
}
