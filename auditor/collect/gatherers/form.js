// Called on a tool form: its fields, what they take, and which of them people are told to fill in.
function () {
  const elements = Reflect.get(HTMLFormElement.prototype, "elements", this);
  const NOT_INPUTS = ["hidden", "submit", "button", "reset", "image", "fieldset", "output"];
  const fields = [...elements].filter((field) => field.name && !field.disabled && !NOT_INPUTS.includes(field.type));
  const labelText = (label) => {
    const walker = document.createTreeWalker(label, NodeFilter.SHOW_TEXT);
    let text = "";
    while (walker.nextNode()) {
      if (!walker.currentNode.parentElement.closest("select, textarea")) text += walker.currentNode.data;
    }
    return text;
  };
  const isMarkedRequired = (field) =>
    attribute(field, "aria-required") === "true" ||
    [...(field.labels ?? [])].some((label) => /^\s*[*＊]|[*＊]\s*:?\s*$|\(required\)/i.test(labelText(label)));
  return {
    novalidate: attribute(this, "novalidate") !== null,
    fields: fields.slice(0, 200).map((field) => ({
      name: clip(field.name),
      marked_required: isMarkedRequired(field),
      type: clip(field.type, 30),
      autocomplete: clip(attribute(field, "autocomplete"), 100),
    })),
  };
}
