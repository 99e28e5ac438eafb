"""What the probe remembers about each site."""

from sqlite_utils import Database

from auditor.model.probe import ProbeState
from auditor.store.rows import insert, scalar
from auditor.store.state import site_id


def load_probe_state(db: Database, site: str) -> ProbeState:
    stored = scalar(db, "SELECT state FROM probe_states WHERE site_id = :site_id", site_id=site_id(db, site))
    return ProbeState.model_validate_json(stored) if stored else ProbeState()


def save_probe_state(db: Database, site: str, state: ProbeState) -> None:
    insert(db, "probe_states", site_id=site_id(db, site), state=state.model_dump_json())
