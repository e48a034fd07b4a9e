// Requests to our own server.

export function csrfToken() {
  // The cookie is the fresher of the two after a sign-in in another tab.
  const cookie = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/);
  return cookie?.[1] ?? document.querySelector("[name=csrfmiddlewaretoken]").value;
}

export async function request(url, options = {}) {
  const response = await fetch(url, { ...options, headers: { "X-CSRFToken": csrfToken() }, redirect: "manual" });
  // Only a request that is no longer signed in is redirected. So will this page be.
  if (response.type === "opaqueredirect") location.reload();
  if (!response.ok) throw new Error(`The server answered with status ${response.status}.`, { cause: response.status });
  return response;
}
