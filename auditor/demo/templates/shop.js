// The tools of the shop that has a journey. Its cart is kept in the browser.
{
  const cart = () => JSON.parse(localStorage.getItem("cart") ?? "[]");
  const save = (lines) => localStorage.setItem("cart", JSON.stringify(lines));
  const actions = {
    search_products: async () => (await fetch("/api/products")).json(),
    show_product({ sku }) {
      location.assign(`/product?sku=${encodeURIComponent(sku)}`);
      return "Opening the product's page.";
    },
    add_to_cart({ sku }) {
      save([...cart(), { sku }]);
      return "It is in the cart.";
    },
    get_cart: () => ({ lines: cart(), total: 5 * cart().length }),
    empty_cart() {
      save([]);
      return "The cart is empty.";
    },
  };
  for (const tool of {{ tools | tojson }}) {
    document.modelContext?.registerTool({ ...tool, execute: async (input) => actions[tool.name](input) });
  }
}
