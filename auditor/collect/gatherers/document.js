// What one frame's document says about WebMCP.
(channel, shiftsUntil, hadInput) => {
  const isTrial = (meta, name) => attribute(meta, name)?.trim().toLowerCase() === "origin-trial";
  const metas = [...document.querySelectorAll("meta")]
    .filter((meta) => isTrial(meta, "http-equiv") || isTrial(meta, "name"))
    .slice(0, 50)
    .map((meta) => ({
      text: clip(meta.content, 8000),
      misplaced: !isTrial(meta, "http-equiv") ? "name-attribute" : meta.closest("head") ? null : "outside-head",
    }));

  const observer = new PerformanceObserver(() => {});
  observer.observe({ type: "layout-shift", buffered: true });
  const area = ({ currentRect }) => currentRect.width * currentRect.height;
  const shifts = observer
    .takeRecords()
    // Setting the viewport counts as input, though nobody gave any.
    .filter((shift) => !(hadInput && shift.hadRecentInput && shift.startTime > 500))
    .map((shift) => ({
      at: performance.timeOrigin + shift.startTime,
      score: shift.value,
      element: describe([...shift.sources].sort((a, b) => area(b) - area(a))[0]?.node),
    }))
    .filter((shift) => shift.at <= shiftsUntil)
    .slice(0, 150);
  observer.disconnect();

  return {
    api: "modelContext" in document,
    hasOrigin: origin !== "null",
    originKeyed: originAgentCluster,
    hasScripts: document.querySelector("script") !== null,
    hasToolForms: document.querySelector("form[toolname]") !== null,
    metas,
    shifts,
    blockedScripts: ask(channel, "blocked-scripts") ?? [],
    watched: ask(channel, "tools"),
  };
}
