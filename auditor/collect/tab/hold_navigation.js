// From here on, keeps the page where it is, and notes where it would have gone.
() => {
  window.heldNavigation = null;
  window.navigation?.addEventListener("navigate", (event) => {
    if (event.destination.sameDocument || !event.cancelable) return;
    if (!event.formData && event.downloadRequest === null) window.heldNavigation = event.destination.url;
    event.preventDefault();
  });
}
