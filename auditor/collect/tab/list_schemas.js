// The input schemas of these tools of this frame, as JSON text.
async (names, maxBytes) => {
  // The list also has the tools of other frames. Chromium 160 renames `window` to `source`.
  const isWanted = (tool) => names.includes(tool.name) && (tool.source ?? tool.window ?? window) === window;
  const asText = (schema) => (typeof schema === "string" ? schema : JSON.stringify(schema ?? null));
  const tools = await document.modelContext.getTools();
  return tools.filter(isWanted).map(({ name, inputSchema }) => [name, asText(inputSchema).slice(0, maxBytes + 1)]);
}
