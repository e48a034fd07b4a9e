// Marks where the model's window began for the last reply: what is above the mark was left out.

export function markWindow(transcript) {
  const reply = transcript.lastElementChild;
  if (reply?.dataset.status === "streaming") return;
  const { windowStart, label } = reply?.querySelector("[data-window-start]")?.dataset ?? {};
  transcript.querySelector(":scope > [data-left-out]")?.removeAttribute("data-left-out");
  document.getElementById(windowStart)?.setAttribute("data-left-out", label);
}
