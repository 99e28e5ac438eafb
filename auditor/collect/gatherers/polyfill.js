// Runs in the page's own world once all else is read: the tools of a polyfill, if it will list them.
async () => {
  // The browser's own list is known already, and would not answer while the page's clock stands still.
  const lists = (each) => each?.listTools || (each?.getTools && each.getTools !== window.ModelContext?.prototype.getTools);
  const context = [navigator.modelContext, document.modelContext].find(lists);
  const tools = await (context?.getTools ?? context?.listTools)?.call(context);
  return Array.isArray(tools) ? tools.slice(0, 100).map((tool) => String(tool.name).slice(0, 200)) : null;
}
