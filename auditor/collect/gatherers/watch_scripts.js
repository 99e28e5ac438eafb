// Notes the script elements that fail, and those that the Content-Security-Policy blocks. The network shows no fault for
// an inline one, nor for one that the browser refuses after it arrives.
({ channel }) => {
  const failedScripts = [];
  listen("error", ({ target }) => {
    if (target instanceof HTMLScriptElement && failedScripts.length < 50) {
      failedScripts.push({ url: target.src.slice(0, 2000), hasIntegrity: target.integrity !== "" });
    }
  });
  const REGISTERS = /\b(registerTool|provideContext)\s*(\?\.)?\(|\binputSchema["']?\s*:/;
  const PARTS_OF_A_TOOL = [/\bdescription["']?\s*:/, /\bexecute["']?\s*[:(]/];
  const NAME = /\bname["']?\s*:\s*["'`]([\w.-]{1,128})["'`]/g;
  const blockedScripts = [];
  listen("securitypolicyviolation", (event) => {
    if (!event.isTrusted || event.disposition !== "enforce" || event.effectiveDirective !== "script-src-elem") return;
    const isInline = event.blockedURI === "inline";
    const text = isInline && event.target instanceof HTMLScriptElement ? event.target.text : "";
    const registersTools = REGISTERS.test(text) || PARTS_OF_A_TOOL.every((part) => part.test(text));
    const directives = event.originalPolicy.split(";").map((directive) => directive.trim());
    const named = (name) => directives.find((directive) => directive.toLowerCase().split(/\s/)[0] === name);
    if (blockedScripts.length >= (registersTools ? 40 : 20)) return;
    blockedScripts.push({
      url: isInline ? null : event.blockedURI.split(/[?#]/)[0].slice(0, 500),
      line: event.lineNumber,
      directive: (named("script-src-elem") ?? named("script-src") ?? named("default-src") ?? "").slice(0, 200),
      registers_tools: registersTools,
      tool_names: registersTools ? [...text.matchAll(NAME)].slice(0, 50).map((match) => match[1]) : [],
    });
  });
  answer(channel, "blocked-scripts", () => blockedScripts);
  answer(channel, "failed-scripts", () => failedScripts);
}
