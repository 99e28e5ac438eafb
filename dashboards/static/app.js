// Every page works without this script. It adds the copy buttons, and keeps the page up to date.
import { Idiomorph } from "./idiomorph.js";

const REFRESH_MS = 10_000;
const REFRESH_WHILE_BUSY_MS = 1_000;
const TIMEOUT_MS = 15_000;
// The reader may no longer see this page, as when a shared link is revoked.
const REFUSALS = [401, 403, 404];

const content = document.querySelector("#content");
const age = document.querySelector("#age");
const outdated = document.querySelector("#outdated");
const announcer = document.querySelector("#announcer");

content.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const code = target.previousElementSibling;
  try {
    await navigator.clipboard.writeText(code.textContent);
    announcer.textContent = target.textContent = "Copied";
    setTimeout(() => (target.textContent = "Copy"), 1500);
  } catch {
    // Plain HTTP has no clipboard.
    getSelection().selectAllChildren(code);
  }
});

// An action that takes a while says so on its button, and is not started twice.
const isWorking = (node) => node.matches?.("[data-working][aria-disabled]");
content.addEventListener("submit", (event) => {
  const button = event.submitter;
  if (!button?.dataset.working) return;
  if (isWorking(button)) return event.preventDefault();
  button.ariaDisabled = "true";
  announcer.textContent = button.textContent = button.dataset.working;
});

// After Back, the browser restores what was typed last, which is not the filter of the list that it shows.
addEventListener("pageshow", () => content.querySelectorAll("form[role=search]").forEach((form) => form.reset()));

// The message about an action is kept up to date, but is not shown again after a reload or in a copied address.
const pageUrl = location.origin + location.pathname + location.search;
const address = new URL(location);
if (address.searchParams.has("done")) {
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}

let updatedAt = Date.now();
let timer;

function showAge() {
  const seconds = Math.floor((Date.now() - updatedAt) / 1000);
  const [number, unit] = seconds < 120 ? [seconds, "second"] : [Math.floor(seconds / 60), "minute"];
  age.textContent = `Updated ${seconds < 2 ? "just now" : `${number} ${unit}s ago`}`;
}

const isBusy = () => content.querySelector("[data-busy]") !== null;

// The reader decides which sections are open, and what is typed or picked in a form.
const belongsToReader = (attribute, node) =>
  ["open", "selected"].includes(attribute) || (attribute === "value" && node.matches("input:not([type=hidden])"));

function show(page) {
  const wasBusy = isBusy();
  Idiomorph.morph(content, page.querySelector("#content"), {
    callbacks: {
      beforeNodeMorphed: (node) => !isWorking(node),
      beforeAttributeUpdated: (attribute, node) => !belongsToReader(attribute, node),
    },
  });
  document.title = page.title;
  updatedAt = Date.now();
  if (wasBusy && !isBusy()) announcer.textContent = "The check has ended.";
}

// Returns what the reader should be warned of, if anything.
async function refresh() {
  const mayBeOld = (reason) => `${reason}, so this page may be out of date.`;
  try {
    const response = await fetch(pageUrl, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (REFUSALS.includes(response.status)) {
      content.replaceChildren();
      document.querySelector("#shared-tag")?.remove();
      document.title = "WebMCP Auditor";
      return `This page is no longer available (HTTP ${response.status}). Its link may have been revoked.`;
    }
    if (!response.ok) return mayBeOld(`The monitor now answers HTTP ${response.status}`);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!page.querySelector("#content")) return mayBeOld("Another page answers in the monitor's place");
    show(page);
  } catch {
    return mayBeOld("The monitor does not answer");
  }
}

function scheduleRefresh(delay = isBusy() ? REFRESH_WHILE_BUSY_MS : REFRESH_MS) {
  clearTimeout(timer);
  if (document.hidden) return;
  timer = setTimeout(async () => {
    const warning = await refresh();
    outdated.textContent = warning ?? "";
    outdated.hidden = !warning;
    showAge();
    scheduleRefresh();
  }, delay);
}

// An error page has no data to keep up to date.
if (age) {
  document.addEventListener("visibilitychange", () => scheduleRefresh(0));
  setInterval(showAge, 1000);
  showAge();
  scheduleRefresh();
}
