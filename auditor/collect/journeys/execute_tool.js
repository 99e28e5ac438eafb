// Starts a call through the page's API. The browser reports it and its result as it does for WebMCP.invokeTool.
async (name, inputJson) => {
  const named = (await document.modelContext.getTools()).filter((tool) => tool.name === name);
  const tool = named.find((each) => (each.source ?? each.window) === window) ?? named[0];
  // Some versions take an object and others its JSON text. This is both.
  const input = Object.defineProperty(JSON.parse(inputJson), Symbol.toPrimitive, { value: () => inputJson });
  document.modelContext.executeTool(tool, input).catch(() => {});
}
