-- Each step of each run of a journey. A run is the rows of one page and time.
CREATE TABLE journey_steps (
    page_id INTEGER NOT NULL REFERENCES pages,
    at INTEGER NOT NULL,
    screen TEXT NOT NULL,
    number INTEGER NOT NULL,
    action TEXT NOT NULL,
    target TEXT NOT NULL,
    outcome TEXT NOT NULL,
    milliseconds INTEGER,
    detail TEXT NOT NULL,
    PRIMARY KEY (page_id, at, screen, number)
) WITHOUT ROWID;
