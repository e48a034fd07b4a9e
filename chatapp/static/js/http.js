// Requests to our own server. An error's message is fit to show.

import { gettext } from "./i18n.js";

export function csrfToken() {
  // The cookie is the fresher of the two after a sign-in in another tab.
  const cookie = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/);
  return cookie?.[1] ?? document.querySelector("[name=csrfmiddlewaretoken]")?.value;
}

export async function request(url, options = {}) {
  const response = await fetch(url, { ...options, headers: { "X-CSRFToken": csrfToken() }, redirect: "manual" }).catch(() => {
    throw new Error(gettext("The server cannot be reached. Try again."));
  });
  // Only a request that is no longer signed in is redirected. So will this page be.
  if (response.type === "opaqueredirect") location.reload();
  if (response.ok) return response;
  const { status } = response;
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? gettext("The server answered with status %(status)s.", { status }), { cause: status });
}

export async function get(url) {
  return (await request(url)).text();
}

export async function post(url, values) {
  return (await request(url, { method: "POST", body: new URLSearchParams(values) })).text();
}
