// The browser's storage, which signing out empties in every tab. Admin loads this too, for its own Log out button.

export const PREFIX = "parley:";

// Storage may be full or switched off. What would go there then lasts for as long as the page.
export function stored(use) {
  try {
    return use();
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

const otherTabs = new BroadcastChannel("signout");
otherTabs.onmessage = () => dispatchEvent(new Event("signout"));

export function forgetDrafts() {
  otherTabs.postMessage(null);
  dispatchEvent(new Event("signout"));
  stored(() => {
    for (const storage of [localStorage, sessionStorage]) {
      for (const key of Object.keys(storage)) if (key.startsWith(PREFIX)) storage.removeItem(key);
    }
  });
}

// A value that this tab's next page will want. Signing out removes it only if its name begins with PREFIX.
export function remember(name, value) {
  stored(() => sessionStorage.setItem(name, JSON.stringify(value)));
}

export function recall(name) {
  return stored(() => JSON.parse(sessionStorage.getItem(name)));
}

addEventListener("submit", ({ target }) => target.id === "logout-form" && forgetDrafts());
