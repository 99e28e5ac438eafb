// Shows the page a browser without form tools, so that it registers their script fallbacks if it has any.
// No browser flag turns form tools off alone, and the fallbacks' code needs the forms' attributes as they are.
({ channel }) => {
  if (!window.ModelContext) return;
  const { registerTool, getTools } = ModelContext.prototype;
  const fallbacks = new Set();
  const formsIn = (root) =>
    [...root.querySelectorAll("*")].flatMap((node) =>
      node.shadowRoot ? formsIn(node.shadowRoot) : node.localName === "form" ? [node] : [],
    );
  const formNames = () => new Set(formsIn(document).map((form) => form.getAttribute("toolname")));

  const hideSigns = () => ["agentInvoked", "respondWith"].forEach((name) => delete SubmitEvent.prototype[name]);
  hideSigns();
  // A token in a meta tag puts them back.
  new MutationObserver(hideSigns).observe(document, { childList: true, subtree: true });
  ModelContext.prototype.getTools = async function (...args) {
    const hidden = formNames();
    return (await getTools.apply(this, args)).filter(({ name }) => fallbacks.has(name) || !hidden.has(name));
  };
  ModelContext.prototype.registerTool = async function (tool, options) {
    if (!formNames().has(tool?.name)) return registerTool.call(this, tool, options);
    fallbacks.add(tool.name);
    dispatchEvent(new CustomEvent(`${channel}:fallback`, { detail: tool.name }));
  };
}
