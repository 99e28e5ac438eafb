for (const name of ["find_products", "find_stores", "find_orders", "find_recipes", "find_help"]) {
  document.modelContext?.registerTool({
    name,
    description: "Looks through a part of the shop.",
    inputSchema: { type: "object", properties: { query: { type: "string", description: "Words to look for." } } },
    annotations: { readOnlyHint: true },
    execute: async () => "Nothing.",
  });
}
