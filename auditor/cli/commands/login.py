"""`auditor login`."""

import json
import os
import sys
from pathlib import Path

import click

from auditor.cli.options import FILE, config_option
from auditor.cli.output import marked, plain, show
from auditor.cli.running import run_until_signal
from auditor.collect.auth.interactive import record_login
from auditor.config import ConfigError, load_config
from auditor.config.files import replace_file
from auditor.config.lookup import find_site
from auditor.model.base import AuditorError


@click.command()
@click.argument("site")
@config_option
@click.option("--output", type=FILE, help="Where to save it. The default is the site's storage_state.")
@click.option("--browser", metavar="PATH", help="A Chromium or Chrome that can open a window.")
def login(site: str, config_path: Path, output: Path | None, browser: str | None) -> None:
    """Log in to a site in a visible browser, and save the session for sweeps."""
    config = load_config(config_path, "checker")
    chosen = find_site(site, config.sites, f"is not in {config_path}")
    target = output or chosen.storage_state
    if target is None:
        raise click.UsageError(
            'Give the site a file in the config, as in storage_state = "login.json", or use --output.'
        )
    if not os.access(target.parent, os.W_OK):
        raise ConfigError(f"{target}: its folder does not exist, or may not be written to.")
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise AuditorError(
            "This machine has no screen. Run this on one that has and copy the file, or use [sites.login]."
        )
    show(plain("Log in in the window that opens, then close it."))
    state = run_until_signal(record_login(config, chosen, browser))
    if not (state["cookies"] or state["origins"]):
        raise AuditorError(f"{chosen.key} stored no cookie or other data, so {target} was not written.")
    replace_file(target, json.dumps(state, indent=2), private=True)
    show(marked("ok", f"Saved the session to {target}. Keep it as secret as a password."))
