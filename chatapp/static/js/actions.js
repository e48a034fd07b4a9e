// The buttons in and under a message.

import { alertUser } from "./alerts.js";
import { copy } from "./clipboard.js";
import { showDetails } from "./details.js";
import { ask } from "./dialogs.js";
import { edit } from "./editor.js";
import { get, post } from "./http.js";
import { gettext } from "./i18n.js";
import { offer } from "./offers.js";

export function handleActions({ composer, outbox, transcript, send, stop, command, switchTo }) {
  let toRegenerate;

  function isIdle() {
    if (outbox.isBusy) alertUser(gettext("Wait for the reply to end, or stop it."), { untilIdle: true });
    return !outbox.isBusy;
  }

  const actions = {
    details: showDetails,
    copy: (button, turn) => copy(button, get(`/turns/${turn}/text/`).then((json) => JSON.parse(json).text)),
    carryOn: (button) => outbox.isBusy || send({ agent: composer.agent, text: button.value }),
    pickAgent: (button, turn) => (toRegenerate = turn),

    decide(button, turn) {
      // Queued behind other columns, a decision would outlast a Stop, and look as if it had not been made.
      if (button.closest(".columns") && transcript.liveTurn !== turn && !isIdle()) return;
      const { call } = button.closest("[data-call]").dataset;
      // The button is about to go. Focus on the next Allow would let a second Enter approve that too.
      Object.assign(button.closest("[data-part]"), { tabIndex: -1 }).focus({ preventScroll: true });
      command({ type: "decide", turn, call, allow: button.value === "allow" });
    },

    edit(button, replaces) {
      edit(button.closest("article"), (text) => {
        const message = { agent: composer.agent, text, replaces };
        if (!composer.fits(message)) return false;
        stop();
        send(message);
        composer.focus();
        return true;
      });
    },

    regenerate(button, turn, insists = false) {
      if (!isIdle()) return;
      command({ type: "retry", agent: composer.agent, turn, insists });
      composer.focus();
    },

    switch(button) {
      if (!isIdle()) return;
      transcript.holdSwitch(button);
      switchTo(button.value);
    },

    choose: (button) => isIdle() && switchTo(button.value),

    cite(button) {
      const source = button.closest("article").querySelector(`[data-source="${button.value}"]`);
      source.open = true;
      source.parentElement.closest("details")?.setAttribute("open", "");
      source.firstElementChild.focus({ preventScroll: true });
      source.scrollIntoView({ block: "nearest" });
    },

    async rate(button, turn) {
      const rating = button.ariaPressed === "true" ? "" : button.value;
      const save = (values) => post(`/turns/${turn}/feedback/`, { rating, ...values });
      const saved = save();
      const comment = () => ask("feedback", (values) => saved.finally(() => save(values)));
      if (rating === "down") comment();
      await saved;
      for (const thumb of button.parentElement.querySelectorAll("[data-do=rate]")) thumb.ariaPressed = String(thumb.value === rating);
      if (rating === "up") offer(gettext("Thank you."), gettext("Add a comment"), comment);
    },
  };

  document.getElementById("transcript").addEventListener("click", async ({ target, detail }) => {
    const button = target.closest("[data-do]");
    if (!button || (detail > 1 && button.dataset.do !== "switch")) return;
    try {
      await actions[button.dataset.do](button, button.closest("article")?.id.replace("turn-", ""));
    } catch ({ message }) {
      alertUser(message);
    }
  });

  document.getElementById("other-agents").addEventListener("click", ({ target }) => {
    if (!target.value || !isIdle()) return;
    composer.agent = target.value;
    actions.regenerate(target, toRegenerate, true);
  });
}
