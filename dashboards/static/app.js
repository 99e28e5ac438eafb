// Every page works without this script. It adds the copy buttons, and keeps the page up to date.
import { morph } from "./morph.js";

const REFRESH_MS = 10_000;
const REFRESH_WHILE_BUSY_MS = 1_000;
const TIMEOUT_MS = 15_000;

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

// After Back, the browser restores what was typed last, which is not the filter of the list that it shows.
addEventListener("pageshow", () => content.querySelectorAll("form[role=search]").forEach((form) => form.reset()));

// The message about an action is shown once, and not again after a reload or in a copied address.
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

async function fetchPage() {
  const url = location.origin + location.pathname + location.search;
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => null);
  if (!response) throw new Error("The monitor does not answer");
  if (!response.ok) throw new Error(`The monitor now answers HTTP ${response.status}`);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.querySelector("#content")) throw new Error("Another page answers in the monitor's place");
  return page;
}

async function refresh() {
  try {
    const page = await fetchPage();
    const wasBusy = isBusy();
    morph(content, page.querySelector("#content"));
    document.title = page.title;
    updatedAt = Date.now();
    outdated.hidden = true;
    if (wasBusy && !isBusy()) announcer.textContent = "The check has ended.";
  } catch (error) {
    outdated.textContent = `${error.message}, so this page may be out of date.`;
    outdated.hidden = false;
  }
  showAge();
}

function scheduleRefresh(delay = isBusy() ? REFRESH_WHILE_BUSY_MS : REFRESH_MS) {
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(() => refresh().then(() => scheduleRefresh()), delay);
}

// An error page has no data to keep up to date.
if (age) {
  document.addEventListener("visibilitychange", () => scheduleRefresh(0));
  setInterval(showAge, 1000);
  showAge();
  scheduleRefresh();
}
