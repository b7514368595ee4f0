// What holds on every page.

// The click that ends a selection must not fold what was selected.
addEventListener("click", (event) => {
  const summary = event.target.closest?.("summary");
  const selection = getSelection();
  if (summary && event.detail === 1 && !selection.isCollapsed && summary.contains(selection.focusNode)) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });

// Most systems hide scroll bars, so a table that is wider than its frame says so.
const frames = new ResizeObserver((entries) => requestAnimationFrame(() => {
  for (const { target } of entries) target.classList.toggle("wide", target.scrollWidth > target.clientWidth + 1);
}));
document.querySelectorAll(".scroll").forEach((frame) => frames.observe(frame));
