export function alertOf(textContent) {
  const alert = Object.assign(document.createElement("p"), { className: "alert", textContent });
  alert.setAttribute("role", "alert");
  return alert;
}

export function alertUser(message, { untilIdle = false, isMild = false } = {}) {
  const alerts = document.getElementById("alerts");
  if ([...alerts.children].some((shown) => shown.textContent === message)) return;
  const alert = alerts.appendChild(alertOf(message));
  alert.toggleAttribute("data-until-idle", untilIdle);
  alert.classList.toggle("mild", isMild);
}

export function clearAlerts() {
  document.getElementById("alerts").replaceChildren();
}

// For the screen reader alone.
export function announce(text) {
  document.getElementById("announcer")?.replaceChildren(text);
}
