// Every page works without this file. It adds live updates, keys, and filters that apply at once.
(() => {
  "use strict";

  const LEAST_PAUSE_MS = 1500;
  const LONGEST_PAUSE_MS = 30000;
  const isTyping = (element) => element?.matches("input:not([type=radio]), select, textarea");

  async function keepLive(pauseMs) {
    const live = document.querySelector("[data-live]");
    if (!live) return;
    await new Promise((resume) => setTimeout(resume, pauseMs));
    const started = performance.now();
    if (!document.hidden) {
      const page = await fetchPage();
      document.getElementById("offline").hidden = page !== null;
      const fresh = page?.getElementById(live.id);
      if (fresh && getSelection().isCollapsed) update(live, fresh);
    }
    // A slow page is asked for less often, which leaves the database to the workers.
    const tookMs = performance.now() - started;
    keepLive(Math.min(Math.max(LEAST_PAUSE_MS, 5 * tookMs), LONGEST_PAUSE_MS));
  }

  async function fetchPage() {
    try {
      const response = await fetch(location.origin + location.pathname + location.search);
      if (response.status >= 500) return null;
      return new DOMParser().parseFromString(await response.text(), "text/html");
    } catch {
      return null;
    }
  }

  // What the visitor has opened stays open, and the focus stays where it is.
  function update(live, fresh) {
    for (const details of fresh.querySelectorAll("details[id]")) {
      details.open = document.getElementById(details.id)?.open;
    }
    if (fresh.isEqualNode(live)) return;
    const keyOf = (element) => element.getAttribute("href") ?? element.parentElement.id;
    const focused = live.contains(document.activeElement) && keyOf(document.activeElement);
    live.replaceWith(fresh);
    [...fresh.querySelectorAll("a, summary")].find((each) => keyOf(each) === focused)?.focus({ preventScroll: true });
  }

  // P and F answer the criterion that has the focus, or else the first unanswered, and move on.
  function answerCriterion(form, verdict) {
    const criteria = [...form.querySelectorAll("fieldset")];
    const current = document.activeElement.closest("fieldset")
      ?? criteria.find((criterion) => !criterion.querySelector(":checked"));
    if (!current) return;
    current.querySelector(`[value=${verdict}]`).checked = true;
    const next = criteria[criteria.indexOf(current) + 1];
    (next?.querySelector("input") ?? form.querySelector("button")).focus({ preventScroll: true });
  }

  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") document.activeElement.blur();
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || isTyping(event.target)) return;
    const key = event.key.toLowerCase();
    const review = document.getElementById("review");
    const target = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
    if (review && (key === "p" || key === "f")) answerCriterion(review, key === "p" ? "pass" : "fail");
    else if (review && key === "enter" && event.target === document.body) review.requestSubmit();
    else if (isTyping(target)) target.focus();
    else if (target) target.click();
    else return;
    event.preventDefault();
  });

  const FILTERS = "form[data-submits-itself]";
  document.addEventListener("change", ({ target }) => {
    if (target.matches(`${FILTERS} select`)) target.form.requestSubmit();
  });
  document.addEventListener("formdata", ({ target, formData }) => {
    if (!target.matches(FILTERS)) return;
    for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
  });
  // On Back, a browser restores the choice that led away, which this page does not show.
  addEventListener("pageshow", () => setTimeout(() => document.querySelector(FILTERS)?.reset()));
  document.addEventListener("DOMContentLoaded", () => {
    document.querySelector(":is(.failure, .part[open]) mark")?.scrollIntoView({ block: "center" });
    keepLive(LEAST_PAUSE_MS);
  });
})();
