// For a diagnosing visit only: hides from the page that a name was taken, to learn which tools that refusal costs.
() => {
  const names = new Set();
  intercept(window.ModelContext?.prototype, "registerTool", async (native, self, args) => {
    try {
      await apply(native, self, args);
      names.add(args[0].name);
    } catch (error) {
      if (!names.has(args[0]?.name)) throw error;
    }
  });
}
