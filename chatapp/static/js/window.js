// Marks where the model's window began for the last reply: what is above the mark was left out.

export function markWindow(transcript) {
  const reply = transcript.lastElementChild;
  if (reply?.dataset.status === "streaming") return;
  const start = reply?.querySelector("[data-window-start]")?.dataset.windowStart;
  transcript.querySelector(".window-start")?.classList.remove("window-start");
  document.getElementById(start)?.classList.add("window-start");
}
