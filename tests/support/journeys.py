"""A shop of three pages whose cart lives on the server, and the steps of a journey through it."""

import json
from dataclasses import dataclass, field

from tests.support.calls import offer_running
from tests.support.kit import enrolled, js, script, src, text, tool

BUYER = "ada@mail.test"
ANY = {"description": "The product's ID."}
PATIENT = {"within": "60s"}

SEARCH = {"call": "search", "input": {"query": "tea"}, "capture": {"id": "$.products[?@.stock > 0].id"}} | PATIENT
SHOW = {"call": "show_product", "input": {"id": "{{id}}"}} | PATIENT
ADD = {"call": "add_to_cart", "input": {"id": "{{id}}"}, "allow_writes": True} | PATIENT
CART = {"call": "get_cart", "result": {"$.lines[0].id": "{{id}}", "$.total": {"exclusiveMinimum": 0}}} | PATIENT
CHECKOUT = {"call": "go_to_checkout"} | PATIENT
CLEAR = {"call": "empty_cart", "allow_writes": True, "always": True} | PATIENT
BUY = [SEARCH, SHOW, ADD, CART, CHECKOUT, CLEAR]

_GET = "const data=await(await fetch('%s')).json();return{content:[{type:'text',text:JSON.stringify(data)}]}"
_POST = "await fetch('/api/cart',{method:'POST',body:JSON.stringify(input)});return 'Done.'"


def offering(name, body, *parameters, **annotations):
    return offer_running(
        tool(name, properties=dict.fromkeys(parameters, ANY), required=parameters, **annotations), body
    )


def journey(host, *steps, **settings):
    return {"url": host, "devices": "desktop", "scenarios": [{"name": "buy", "steps": list(steps)}]} | settings


@dataclass
class Shop:
    """Its fields may be changed between two sweeps."""

    item: object = 4815162
    stock: int = 3
    price: int = 5
    script_status: int = 200
    checkout: str = "/checkout"
    orders: list = field(default_factory=list)
    """What the server has been asked to change. An empty order empties the cart."""
    cart: list = field(default_factory=list)

    def serve(self, web, host):
        everywhere = (
            offering("search", _GET % "/api/search", "query")
            + offering("show_product", "location='/product/'+encodeURIComponent(input.id)+'?from='+input.id", "id")
            + offering("get_cart", _GET % "/api/cart")
            + offering("empty_cart", _POST, readOnlyHint=False)
            + offering("go_to_checkout", f"setTimeout(()=>location='{self.checkout}',300);return 'Opening it.'")
        )
        add = (
            offering("add_to_cart", _POST, "id", readOnlyHint=False).removeprefix("<script>").removesuffix("</script>")
        )
        place_order = offering("place_order", _POST, readOnlyHint=False, consequentialHint=True)
        late = script(f"setTimeout(()=>{{{place_order.removeprefix('<script>').removesuffix('</script>')}}},500)")
        product = enrolled(everywhere + src("/product.js"))
        web[host], web[f"{host}/checkout"] = enrolled(everywhere), enrolled(everywhere + late)
        web[f"{host}/*"] = lambda request: product if request.path.startswith("/product/") else None
        web[f"{host}/product.js"] = lambda _: js(add, status=self.script_status)
        web[f"{host}/api/search"] = lambda _: _data(
            products=[{"id": 1, "stock": 0}, {"id": self.item, "stock": self.stock}]
        )
        web[f"{host}/api/cart"] = self._cart
        return self

    async def _cart(self, request):
        if request.method == "POST":
            self.orders.append(line := json.loads(await request.text()))
            self.cart[:] = [*self.cart, line] if line else []
        return _data(lines=self.cart, total=self.price * len(self.cart))


def _data(**fields):
    return text(json.dumps({"buyer": BUYER} | fields), type="application/json")
