-- Times are milliseconds since 1970. A principal is a relay's key, 'local' or 'owner'.

CREATE TABLE calls (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    principal TEXT NOT NULL,
    call_id TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    instance TEXT NOT NULL,
    origin TEXT NOT NULL,
    caller TEXT NOT NULL,
    verb TEXT NOT NULL,
    topic TEXT NOT NULL,
    reason TEXT,
    detail TEXT NOT NULL,
    changes INTEGER NOT NULL,
    -- 'waiting', 'running', 'ok', 'failed' or an error code
    outcome TEXT NOT NULL,
    started INTEGER NOT NULL,
    duration INTEGER,
    UNIQUE (principal, call_id)
);

CREATE TABLE replies (
    row INTEGER PRIMARY KEY REFERENCES calls ON DELETE CASCADE,
    json TEXT NOT NULL
);

CREATE TABLE grants (
    -- A principal, or 'everyone'
    holder TEXT NOT NULL,
    scope TEXT NOT NULL,
    expires INTEGER,
    PRIMARY KEY (holder, scope)
);

CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    principal TEXT NOT NULL,
    -- The row in calls, which may have been pruned since
    call INTEGER NOT NULL,
    verb TEXT NOT NULL,
    caller TEXT NOT NULL,
    at INTEGER NOT NULL,
    path TEXT NOT NULL,
    -- Where a moved thing came from
    origin TEXT,
    -- JSON: what was done, and what is needed to undo it
    action TEXT NOT NULL,
    -- Identifies what the change left at the path
    stamp TEXT,
    kept_bytes INTEGER NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX changes_by_path ON changes (path);
CREATE INDEX changes_by_call ON changes (call, undone);
CREATE INDEX changes_that_keep ON changes (kept_bytes) WHERE kept_bytes > 0;

-- The marks of jobs that outlive their calls, so that a crash does not orphan them
CREATE TABLE jobs (mark TEXT PRIMARY KEY);

CREATE TABLE notifications (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    principal TEXT NOT NULL,
    id TEXT NOT NULL,
    -- JSON: their labels
    buttons TEXT NOT NULL,
    action TEXT,
    at INTEGER,
    -- Whether notify_response still has it, and whether notify_events has given it
    is_asked INTEGER NOT NULL DEFAULT 1,
    is_drained INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE flags (name TEXT PRIMARY KEY);
