const alerts = document.getElementById("alerts");

export function alertUser(message) {
  if ([...alerts.children].some((shown) => shown.textContent === message)) return;
  const alert = Object.assign(document.createElement("p"), { className: "alert", textContent: message });
  alert.setAttribute("role", "alert");
  alerts.append(alert);
}

export function clearAlerts() {
  alerts.replaceChildren();
}
