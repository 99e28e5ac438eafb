"""The sample sites, and the deploys of those that change."""

from dataclasses import dataclass, field

from auditor.model.base import Json

SECONDS_PER_DEPLOY = 24
_FLORIST_DEPLOY_SECONDS = 15
_TEASHOP_DEPLOY_SECONDS = 45
_CANARY_LOADS = (False, False, False, True, True, False, True)
"""Which of the grocer's loads in turn get its canary release, which has lost a tool."""


def _tool(
    name: str, description: str, required: tuple[str, ...] = (), *, reads: bool = True, **properties: Json
) -> Json:
    schema = {"type": "object", "properties": properties, "required": list(required)}
    hints = {"readOnlyHint": True} if reads else {"consequentialHint": True}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints}


def _text(description: str, *values: str) -> Json:
    return {"type": "string", "description": description} | ({"enum": list(values)} if values else {})


@dataclass(frozen=True)
class Sample:
    title: str
    tools: list[Json]
    tags: list[str] = field(default_factory=list)
    token_days: int = 95
    covers_www: bool = True
    embeds: str | None = None
    has_llms_txt: bool = True
    desktop_tools: list[Json] = field(default_factory=list)
    script_tools: list[Json] = field(default_factory=list)
    """Those that /static/tools.js registers."""
    serves_script: bool = True
    has_working_api: bool = True
    has_journey: bool = False
    """Its tools really keep a cart, and only its product page loads /static/tools.js."""

    @property
    def tools_template(self) -> str:
        return "shop.js" if self.has_journey else "tools.js"


_QUERY = _text("Words to look for.")
_SEARCH = _tool(
    "search_products",
    "Finds products by name.",
    ("query",),
    query=_QUERY,
    sort=_text("The order.", "price", "name", "newest"),
)
_STRICTER_SEARCH = _tool(
    "search_products",
    "Finds products by name.",
    ("query", "sort"),
    query=_QUERY,
    sort=_text("The order.", "price", "name"),
)
_CART = _tool("add_to_cart", "Adds a product to the cart.", ("sku",), reads=False, sku=_text("The product's code."))
_SHOW = _tool("show_product", "Opens a product's page.", ("sku",), sku=_text("The product's code."))
_GET_CART = _tool("get_cart", "Lists what is in the cart.")
_EMPTY_CART = _tool("empty_cart", "Takes everything out of the cart.", reads=False)
_TRACK = _tool("track_order", "Tells where an order is.", ("order",), order=_text("The order's number."))
_STORES = _tool("find_stores", "Lists the stores near a town.", ("town",), town=_text("A town or postcode."))
_FILTER = _tool("filter_products", "Filters the list in the sidebar.", kind=_text("A kind.", "bread", "cake"))
_STOCK = _tool("list_stock", "Lists what is in stock today.")
_HOURS = _tool("opening_hours", "Tells when we are open.", day=_text("A day of the week."))

CHANGING = "market"
# The tools of each deploy, and the days left on its token.
_DEPLOYS = [
    ([_SEARCH, _CART, _TRACK], 95),
    ([_SEARCH, _CART, _TRACK, _STORES], 95),
    ([_STRICTER_SEARCH, _CART, _TRACK, _STORES], 95),
    ([_STRICTER_SEARCH, _CART, _STORES], 95),
    ([_STRICTER_SEARCH, _CART, _STORES], -1),
    ([_STRICTER_SEARCH, _CART, _STORES], 95),
]
_STEADY = {
    "bakery": Sample("Bakery", [_SEARCH, _CART, _HOURS], ["shops"], desktop_tools=[_FILTER]),
    "bookshop": Sample("Bookshop", [_SEARCH, _TRACK], ["shops"], token_days=40, covers_www=False),
    "clinic": Sample("Clinic", [_HOURS], ["services"], embeds="calendar", has_llms_txt=False),
    "pharmacy": Sample("Pharmacy", [_STOCK], ["services"], has_working_api=False),
    "calendar": Sample("Calendar", [_tool("list_free_slots", "Lists free appointments.", day=_text("An ISO date."))]),
}
WATCHED = ("bakery", "bookshop", "clinic", "florist", "grocer", "pharmacy", "teashop", CHANGING)


def sample(name: str, seconds: float = 0, loads: int = 0) -> Sample | None:
    """A site as it is this long after the start, and after so many loads of its home page."""
    if name == "florist":
        # A deploy leaves its script out, once the first sweep has seen the tool.
        return Sample(
            "Florist", [_SEARCH], ["shops"], script_tools=[_TRACK], serves_script=seconds < _FLORIST_DEPLOY_SECONDS
        )
    if name == "grocer":
        is_canary = _CANARY_LOADS[loads % len(_CANARY_LOADS)]
        return Sample("Grocer", [_SEARCH] if is_canary else [_SEARCH, _STORES], ["shops"])
    if name == "teashop":
        # Every second deploy leaves out the product page's script. The home page shows no sign of that.
        return Sample(
            "Teashop",
            [_SEARCH, _SHOW, _GET_CART, _EMPTY_CART],
            ["shops"],
            script_tools=[_CART],
            serves_script=seconds // _TEASHOP_DEPLOY_SECONDS % 2 == 0,
            has_journey=True,
        )
    if name != CHANGING:
        return _STEADY.get(name)
    tools, token_days = _DEPLOYS[int(seconds // SECONDS_PER_DEPLOY) % len(_DEPLOYS)]
    return Sample("Market", tools, ["shops"], token_days)
