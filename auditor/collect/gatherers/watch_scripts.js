// Notes the script elements that fail. The network shows no fault for one that the browser refuses after it arrives.
({ channel }) => {
  const failedScripts = [];
  listen("error", ({ target }) => {
    if (target instanceof HTMLScriptElement && failedScripts.length < 50) {
      failedScripts.push({ url: target.src.slice(0, 2000), hasIntegrity: target.integrity !== "" });
    }
  });
  answer(channel, "failed-scripts", () => failedScripts);
}
