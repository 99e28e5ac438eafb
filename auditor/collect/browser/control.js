// Does this browser have the API without a token, and with one?
(token) => {
  const bare = "modelContext" in document;
  const meta = Object.assign(document.createElement("meta"), { httpEquiv: "origin-trial", content: token });
  document.head.append(meta);
  return { bare, enrolled: "modelContext" in document };
}
