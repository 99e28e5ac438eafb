// For a diagnosing visit only: puts the removed APIs back, to learn which tools depend on them.
({ channel }) => {
  if (!window.ModelContext) return;
  const tell = (api) => dispatchEvent(new CustomEvent(`${channel}:legacy`, { detail: api }));
  const register = (tool, options) => document.modelContext.registerTool(tool, options);
  const methods = {
    provideContext(context) {
      tell("provideContext");
      for (const tool of context?.tools ?? []) register(tool)?.catch(() => {});
    },
    unregisterTool: () => void tell("unregisterTool"),
    clearContext: () => void tell("clearContext"),
  };
  for (const [name, method] of Object.entries(methods)) ModelContext.prototype[name] ??= method;
  if (!("modelContext" in navigator)) {
    const registerTool = (tool, options) => (tell("navigator.modelContext"), register(tool, options));
    navigator.modelContext = { ...methods, registerTool };
  }
}
