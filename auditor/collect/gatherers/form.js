// Called on a tool form: its fields, and which of them people are told to fill in.
function () {
  const elements = Reflect.get(HTMLFormElement.prototype, "elements", this);
  const UNTYPED = ["hidden", "submit", "button", "reset", "image", "fieldset", "output"];
  const fields = [...elements].filter((field) => field.name && !field.disabled && !UNTYPED.includes(field.type));
  const ownText = (label) => {
    const copy = document.createTreeWalker(label, NodeFilter.SHOW_TEXT);
    let text = "";
    while (copy.nextNode()) if (!copy.currentNode.parentElement.closest("select, textarea")) text += copy.currentNode.data;
    return text;
  };
  const marked = (field) =>
    attribute(field, "aria-required") === "true" ||
    [...(field.labels ?? [])].some((label) => /^\s*\*|\*\s*:?\s*$|\(required\)/i.test(ownText(label)));
  return {
    novalidate: attribute(this, "novalidate") !== null,
    fields: fields.slice(0, 200).map((field) => ({ name: clip(field.name), marked_required: marked(field) })),
  };
}
