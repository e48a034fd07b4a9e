// The browser's storage, which signing out empties in every tab. Admin loads this too, for its own Log out button.

export const PREFIX = "parley:";

// Storage may be full or switched off. What would go there then lasts for as long as the page.
export function stored(use) {
  try {
    use();
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

const otherTabs = new BroadcastChannel("signout");
otherTabs.onmessage = () => dispatchEvent(new Event("signout"));

addEventListener("submit", ({ target }) => {
  if (target.id !== "logout-form") return;
  otherTabs.postMessage(null);
  dispatchEvent(new Event("signout"));
  stored(() => {
    for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) localStorage.removeItem(key);
  });
});
