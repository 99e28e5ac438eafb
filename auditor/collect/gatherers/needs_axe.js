// Whether any of our axe rules could fail here. Loading axe doubles the cost of a visit, so a document in
// which every element either matches no rule or plainly passes goes without it.
() => {
  const hasOwnText = (element) =>
    [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && /[\p{L}\p{N}]/u.test(node.data));
  const JUDGED = new Set(["input", "textarea", "select", "dl", "table"]);
  const plainlyPasses = (element) => {
    const { localName } = element;
    if (typeof localName !== "string" || JUDGED.has(localName) || localName.includes("-") || element.shadowRoot) return false;
    const names = Element.prototype.getAttributeNames.call(element);
    if (names.some((name) => /^(aria-|role$|tabindex$|autocomplete$)/.test(name))) return false;
    if (localName === "img") return attribute(element, "alt") !== "";
    return !["a", "button"].includes(localName) || hasOwnText(element);
  };
  const titled = typeof document.title === "string" && /[\p{L}\p{N}]/u.test(document.title);
  return !titled || !everyElement().every(plainlyPasses);
}
