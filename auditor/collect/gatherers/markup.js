// A hash of all in the rendered page that our axe rules depend on. Other text, and the values of IDs, do not count.
() => {
  const BY_VALUE = /^(role|tabindex|autocomplete|type|disabled|hidden|aria-(?!label$|description$|valuetext$|valuenow$).*)$/;
  const BY_REFERENCE = /^(for|aria-(labelledby|describedby|controls|owns|activedescendant|errormessage|details|flowto))$/;
  const BY_PRESENCE = /^(alt|title|href|placeholder|value|summary|aria-.*)$/;
  const ids = new Set();
  let hash = 0;
  const add = (text) => {
    for (let at = 0; at < text.length; at++) hash = (hash * 131 + text.charCodeAt(at)) % 35184372088777;
  };
  const noteworthy = (element, name) => {
    const value = attribute(element, name).trim();
    if (name === "id") return ids.has(value) ? "duplicate" : (ids.add(value), "");
    if (BY_REFERENCE.test(name)) return name + value.split(/\s+/).map((id) => element.getRootNode().getElementById(id) !== null);
    if (BY_VALUE.test(name)) return name + value.slice(0, 100);
    return BY_PRESENCE.test(name) ? name + (value !== "") : "";
  };
  add(String(document.title !== ""));
  for (const element of everyElement().filter(isShown)) {
    const hasText = [...Reflect.get(Node.prototype, "childNodes", element)].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
    add(`<${Reflect.get(Element.prototype, "localName", element)} ${hasText}`);
    for (const name of Element.prototype.getAttributeNames.call(element)) add(noteworthy(element, name));
  }
  return hash.toString(36);
}
