for (const tool of {{ tools | tojson }}) {
  document.modelContext?.registerTool({ ...tool, execute: async () => (await fetch("/api")).json() });
}
