"""`auditor token`."""

import sys
from collections.abc import Sequence
from datetime import datetime

import click

from auditor.cli.options import MOMENT, json_option
from auditor.cli.output import columns, marked, plain, print_json, show
from auditor.model.base import utcnow
from auditor.model.report import Token
from auditor.rules.token_faults import fault, token_fix
from auditor.text.sentences import span
from auditor.trials.format import FEATURE, from_paste
from auditor.trials.keys import Keyring, checked_edge_key, checked_trial_key
from auditor.trials.verify import verify
from auditor.web.urls import normalize_url, origin_of


@click.command()
@click.argument("pasted", nargs=-1, required=True, metavar="TOKEN")
@click.option("--origin", help="Check that the token covers this origin.")
@click.option("--at", type=MOMENT, help="Judge it at this date, not now.")
@click.option("--trial-key", multiple=True, metavar="BASE64", help="Trust tokens under this Ed25519 key too.")
@click.option("--edge-key", metavar="HEX", help="Use this key for Edge.")
@json_option
def token(
    pasted: Sequence[str],
    origin: str | None,
    at: datetime | None,
    trial_key: Sequence[str],
    edge_key: str | None,
    as_json: bool,
) -> None:
    """Decode and verify a token, offline. Paste it as it comes, or write - to read standard input."""
    try:
        keys = Keyring.of([checked_trial_key(key) for key in trial_key], edge_key and checked_edge_key(edge_key))
        origin = origin and origin_of(normalize_url(origin))
        text = sys.stdin.read(2**20) if list(pasted) == ["-"] else " ".join(pasted)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    moment = at or utcnow()
    verdict = verify(from_paste(text), keys, moment, origin)
    if as_json:
        print_json(verdict.model_dump(exclude={"source"}))
    else:
        _show(verdict, origin, moment)
    raise SystemExit(int(verdict.status != "valid"))


def _show(verdict: Token, origin: str | None, at: datetime) -> None:
    if verdict.status == "valid":
        show(marked("ok", f"Valid for {origin or verdict.origin}"))
    else:
        subject = origin or verdict.origin or "your site"
        show(marked("error", f"The token {fault(verdict, subject)}."), plain(f"Fix: {token_fix(verdict, subject)}"))
    if verdict.expires:
        left = (verdict.expires - at).total_seconds()
        rows = {
            "Vendor": (verdict.vendor or "none that we know").capitalize(),
            "Feature": verdict.feature if verdict.feature == FEATURE else f"{verdict.feature}, which is not {FEATURE}",
            "Origin": f"{verdict.origin} and its subdomains" if verdict.subdomains else verdict.origin,
            "Used by": "a third party's script" if verdict.third_party else "the site itself",
            "Expires": f"{verdict.expires:%Y-%m-%d %H:%M} UTC, "
            + (f"in {span(left)}" if left > 0 else f"{span(-left)} ago"),
        }
        show(columns([(plain(name, "bold"), plain(value)) for name, value in rows.items()], 2))
