// What this frame is doing now: what the watching scripts have noted, and what the document shows.
(channel) => {
  const activity = ask(channel, "activity") ?? { timeoutIn: null, callbacks: 0, signs: [] };
  const registration = ask(channel, "registration") ?? {};
  const has = (selector) => document.querySelector(selector) !== null;
  const isPlaying = (media) => media.autoplay || !media.paused;
  const animations = document.getAnimations().filter((each) => each.playState === "running" && each.timeline === document.timeline);
  const signs = {
    api: registration.hasApi,
    registering: registration.pendingCalls > 0,
    "tools-promised": registration.pendingPromises > 0,
    animation: animations.length > 0 || [...document.querySelectorAll("video, audio")].some(isPlaying),
    "hears-messages": has("[onmessage]"),
    "hears-loads": has("[onload], [onerror]"),
    "hears-input": has("[onkeydown], [onkeyup], [onwheel], [ontouchstart], [onmousemove], [onmouseover], [onmouseenter]"),
    screen: has("[media], [srcset], [loading=lazy i], [onanimationstart], [onanimationend], [ontransitionend], [onresize], [onscroll]"),
  };
  // A refresh tag is a timeout too. It counts from the load.
  const refresh = parseFloat(document.querySelector("meta[http-equiv=refresh i]")?.content);
  const refreshIn = refresh + ((performance.getEntriesByType("navigation")[0]?.loadEventEnd ?? 0) - performance.now()) / 1000;
  if (refreshIn > -1) activity.timeoutIn = Math.min(Math.max(refreshIn, 0), activity.timeoutIn ?? Infinity);
  const refused = registration.refused ?? [];
  return { ...activity, refused, signs: [...activity.signs, ...Object.keys(signs).filter((sign) => signs[sign])] };
}
