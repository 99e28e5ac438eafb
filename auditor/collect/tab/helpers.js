// In scope for every script that runs in our isolated world.
const clip = (text, length = 300) => String(text ?? "").slice(0, length).toWellFormed();
const nextFrame = () => new Promise(requestAnimationFrame);
// Asks a script in the page's own world: see `answer` in page_helpers.js. After document.open() none is left to answer.
function ask(channel, topic) {
  let answer = null;
  addEventListener(`${channel}:${topic}:answer`, (event) => (answer = event.detail), { once: true });
  dispatchEvent(new CustomEvent(`${channel}:${topic}`));
  return answer;
}
// Through the prototype, because a form's fields shadow its own properties by name.
const attribute = (element, name) => Element.prototype.getAttribute.call(element, name);
const isShown = (element) => Element.prototype.checkVisibility.call(element, { visibilityProperty: true });

function everyElement(root = document, found = []) {
  for (const element of root.querySelectorAll("*")) {
    found.push(element);
    if (element.shadowRoot instanceof ShadowRoot) everyElement(element.shadowRoot, found);
  }
  return found;
}

function describe(node) {
  const element = node instanceof Element ? node : node?.parentElement;
  if (!element) return null;
  const shown = ["id", "class", "name", "type", "role", "toolname", "action", "href"]
    .filter((name) => attribute(element, name))
    .map((name) => ` ${name}="${clip(attribute(element, name), 60)}"`);
  return `<${clip(element.localName, 40)}${shown.slice(0, 3).join("")}>`;
}
