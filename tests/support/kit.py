"""Building blocks for test sites: tokens, pages, tools and responses."""

import asyncio
import base64
import hashlib
import json
import os
import time
from dataclasses import dataclass, field

from aiohttp import web
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

# Keys that no real browser trusts.
KEY = ed25519.Ed25519PrivateKey.from_private_bytes(hashlib.sha256(b"test key").digest())
STRANGER = ed25519.Ed25519PrivateKey.from_private_bytes(hashlib.sha256(b"stranger").digest())
EDGE = ec.derive_private_key(20261225, ec.SECP256R1())
PUBLIC_KEY = base64.b64encode(KEY.public_key().public_bytes_raw()).decode()
EDGE_KEY = EDGE.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint).hex()
# Parallel workers inherit it. They must make the same tokens, since a token can be part of a test's ID.
STARTED = int(os.environ.setdefault("TESTS_STARTED_AT", str(int(time.time()))))


def sign(payload, key=KEY, version=3):
    head, body = bytes([version]), len(payload).to_bytes(4) + payload
    if key is EDGE:
        r, s = utils.decode_dss_signature(key.sign(head + body, ec.ECDSA(hashes.SHA256())))
        signature = r.to_bytes(32) + s.to_bytes(32)
    else:
        signature = key.sign(head + body)
    return base64.b64encode(head + signature + body).decode()


def token(host, days=90, feature="WebMCP", key=KEY, version=3, port=443, scheme="https", **extra):
    claims = {"origin": f"{scheme}://{host}:{port}", "feature": feature, "expiry": int(STARTED + days * 86400)}
    return sign(json.dumps(claims | extra).encode(), key, version)


def meta(text):
    return f'<meta http-equiv="origin-trial" content="{text}">'


def inject(text):
    fields = json.dumps({"httpEquiv": "origin-trial", "content": text})
    return f"document.head.append(Object.assign(document.createElement('meta'),{fields}));"


def tool(name, description="Looks through the catalog.", properties=None, required=("query",), **annotations):
    if properties is None:
        properties = {"query": {"type": "string", "description": "Words to look for."}}
    return {
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties, "required": list(required)},
        "annotations": annotations or {"readOnlyHint": True},
    }


def register(*tools, on="document.modelContext", options="{}", execute="fetch('/executed/'+t.name).then(()=>'ok')"):
    """JavaScript that registers the tools if the API is there, as real sites do."""
    literal = json.dumps([tool(each) if isinstance(each, str) else each for each in tools]).replace("</", "<\\/")
    call = f"mc.registerTool({{...t,execute:async input=>{execute}}},{options})"
    return f"{{const mc={on};if(mc)for(const t of {literal}){call};}}"


def script(code):
    return f"<script>{code}</script>"


def offer(*tools, **options):
    return script(register(*tools, **options))


def iframe(src, **attributes):
    extra = "".join(f' {name}="{value}"' for name, value in attributes.items())
    return f'<iframe title="Widget" src="{src}"{extra}></iframe>'


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    type: str = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)
    delay: float = 0


SEARCH = offer("search")


def page(head="", body=SEARCH, **reply):
    viewport = '<meta name="viewport" content="width=device-width,initial-scale=1">'
    head, body = f"<head>{viewport}<title>Shop</title>{head}</head>", f"<body><h1>Shop</h1>{body}</body>"
    return Reply(f'<!doctype html><html lang="en">{head}{body}</html>', **reply)


def enrolled(body=SEARCH, head="", days=90, **reply):
    """A page with a good token for whichever host serves it."""
    return lambda request: page(meta(token(request.host, days)) + head, body, **reply)


def js(code, **reply):
    return Reply(code, type="text/javascript", **reply)


def text(body, **reply):
    return Reply(body, **{"type": "text/plain; charset=utf-8"} | reply)


def redirect(url, **headers):
    return Reply(status=302, headers={"Location": url, **headers})


SHOP = "https://shop.test"


def sitemap(*paths, index=False):
    outer, inner = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    entries = "".join(f"<{inner}><loc> {SHOP}{path} </loc></{inner}>" for path in paths)
    namespace = "http://www.sitemaps.org/schemas/sitemap/0.9"
    return f'<?xml version="1.0"?><{outer} xmlns="{namespace}">{entries}</{outer}>'.encode()


def later(milliseconds, code):
    return script(f"setTimeout(()=>{{{code}}},{milliseconds})")


def src(url, **attributes):
    extra = "".join(f' {name.rstrip("_")}="{value}"' for name, value in attributes.items())
    return f'<script src="{url}"{extra}></script>'


NEVER = 600


def socket_after(seconds):
    """A WebSocket that sends one message after this long."""

    async def reply(request):
        peer = web.WebSocketResponse()
        await peer.prepare(request)
        await asyncio.sleep(seconds)
        await peer.send_str("ready")
        await peer.receive()
        return peer

    return reply
