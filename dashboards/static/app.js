// Every page works without this. It adds the copy buttons, and keeps a page fresh.
const main = document.querySelector("main");
const announcer = document.querySelector("#announcer");

main.addEventListener("click", async ({ target }) => {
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

let edited = false;
main.addEventListener("input", () => (edited = true));

const isChecking = () => main.querySelector("[data-busy]") !== null;
const isInUse = () => edited || main.querySelector("details[open], :focus-visible") || !getSelection().isCollapsed;

async function refresh() {
  if (document.hidden || isInUse()) return;
  const response = await fetch(location.origin + location.pathname + location.search);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  if (!response.ok || !fresh) throw new Error(`HTTP ${response.status}`);
  if (isInUse()) return;
  const wasChecking = isChecking();
  main.replaceChildren(...fresh.childNodes);
  if (wasChecking && !isChecking()) announcer.textContent = "The check has ended.";
}

function warnOfSilence() {
  if (main.querySelector("#silent")) return;
  const text = "The monitor does not answer, so this page may be out of date.";
  main.prepend(Object.assign(document.createElement("p"), { id: "silent", className: "banner bad", textContent: text }));
}

(function keepFresh() {
  setTimeout(() => refresh().catch(warnOfSilence).finally(keepFresh), isChecking() ? 1000 : 10000);
})();
