// What every script uses. Text only ever enters a page as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

function button(title, action, className) {
  return Object.assign(make("button", className, title), { type: "button", onclick: action });
}
