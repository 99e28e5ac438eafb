// For a diagnosing visit only: hides from the page that a name was taken, to learn which tools that refusal costs.
() => {
  const names = new Set();
  intercept(window.ModelContext?.prototype, "registerTool", async (native, self, args) => {
    // Noted at the call, because the browser may refuse a duplicate before it has confirmed the first registration.
    const isRepeat = names.has(args[0]?.name);
    names.add(args[0]?.name);
    try {
      await apply(native, self, args);
    } catch (error) {
      if (!isRepeat) throw error;
    }
  });
}
