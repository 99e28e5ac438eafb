// Runs in the page's own world once all else is read: the tools of a polyfill, if it will list them.
async () => {
  const context = [navigator.modelContext, document.modelContext].find((each) => each?.getTools || each?.listTools);
  const tools = await (context?.getTools ?? context?.listTools)?.call(context);
  return Array.isArray(tools) ? tools.slice(0, 100).map((tool) => String(tool.name).slice(0, 200)) : null;
}
