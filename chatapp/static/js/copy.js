export async function copyCode(button) {
  const code = button.parentElement.querySelector("code");
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(code.textContent);
  } else {
    // A page that is served over plain HTTP has no clipboard API.
    getSelection().selectAllChildren(code);
    document.execCommand("copy");
    getSelection().removeAllRanges();
  }
  button.dataset.done = "";
  setTimeout(() => delete button.dataset.done, 1500);
}
