// Makes an element look like a newer copy of itself, and changes only what differs.
// So focus, typed text, a selection and opened sections all survive a refresh.

// An element with an ID is matched only with that ID. So a button never comes to act on another finding.
const keyOf = (node) => `${node.nodeName} ${node.getAttribute?.("id") ?? ""} ${node.getAttribute?.("action") ?? ""}`;

export function morph(current, fresh) {
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.nodeValue !== fresh.nodeValue) current.nodeValue = fresh.nodeValue;
  } else if (!current.isEqualNode(fresh)) {
    const picked = pickedOption(current);
    copyAttributes(current, fresh);
    morphChildren(current, fresh);
    if (picked) picked.selected = true;
  }
}

// The option of a <select> that a person chose. A new default would take its place.
function pickedOption(element) {
  const option = element.selectedOptions?.[0];
  return option && !option.defaultSelected ? option : null;
}

function copyAttributes(current, fresh) {
  for (const name of new Set([...current.getAttributeNames(), ...fresh.getAttributeNames()])) {
    // The reader decides which sections are open.
    if (name === "open") continue;
    const value = fresh.getAttribute(name);
    if (value === null) current.removeAttribute(name);
    else if (value !== current.getAttribute(name)) current.setAttribute(name, value);
  }
}

function morphChildren(current, fresh) {
  const unmatched = Map.groupBy(current.childNodes, keyOf);
  const wanted = [...fresh.childNodes].map((freshChild) => {
    const child = unmatched.get(keyOf(freshChild))?.shift();
    if (child) morph(child, freshChild);
    return child ?? freshChild;
  });
  for (const child of [...unmatched.values()].flat()) child.remove();
  arrange(current, wanted);
}

// Moving an element takes its focus away, so the others move around the one that has it.
function arrange(parent, children) {
  if (children.every((child, index) => parent.childNodes[index] === child)) return;
  const inUse = children.findIndex((child) => child.contains(document.activeElement));
  if (inUse >= 0) {
    children[inUse].before(...children.slice(0, inUse));
    children[inUse].after(...children.slice(inUse + 1));
    return;
  }
  children.forEach((child, index) => {
    if (parent.childNodes[index] !== child) parent.insertBefore(child, parent.childNodes[index] ?? null);
  });
}
