CREATE SCHEMA IF NOT EXISTS cairn;

-- Names this database, and no dump or template copy of it.
CREATE FUNCTION cairn.here() RETURNS text LANGUAGE sql AS $$
    SELECT system_identifier || '/' || oid FROM pg_control_system(), pg_database WHERE datname = current_database()
$$;

CREATE TABLE cairn.repository (
    version integer NOT NULL,
    id      bytea NOT NULL,
    bucket  text NOT NULL
);

-- Only at its home does a repository delete from the bucket, which a copy shares. The table
-- is unlogged so that it is empty in a base backup, a promoted standby and a disk's snapshot.
CREATE UNLOGGED TABLE cairn.home (place text NOT NULL);
INSERT INTO cairn.home VALUES (cairn.here());

-- A body is in its row or in the bucket. It is compressed if stored is below size.
CREATE TABLE cairn.objects (
    put_at     bigint NOT NULL,
    version    bigint NOT NULL,
    size       integer NOT NULL,
    stored     integer NOT NULL,
    links      integer NOT NULL,
    pinned     boolean NOT NULL,
    id         bytea PRIMARY KEY,
    type       bytea NOT NULL,
    bucket_key text,
    body       bytea
);
ALTER TABLE cairn.objects ALTER body SET STORAGE EXTERNAL;
CREATE INDEX ON cairn.objects (bucket_key) INCLUDE (stored) WHERE bucket_key IS NOT NULL;

CREATE TABLE cairn.links (
    target   bytea,
    referrer bytea,
    PRIMARY KEY (target, referrer)
);
CREATE INDEX ON cairn.links (referrer);

-- A record that grows then stays in its page, and leaves the index alone.
CREATE TABLE cairn.records (
    key   bytea PRIMARY KEY,
    value bytea NOT NULL
) WITH (fillfactor = 60);

CREATE TABLE cairn.entries (
    number bigint,
    log    bytea,
    value  bytea NOT NULL,
    PRIMARY KEY (log, number)
);

-- The totals are the sums. Daemons count in different rows, so as not to wait for each other.
CREATE TABLE cairn.totals (
    slot    integer PRIMARY KEY,
    objects bigint NOT NULL,
    bytes   bigint NOT NULL
);

-- Keys in the bucket that no object names, and since when.
CREATE TABLE cairn.orphans (
    bucket_key text PRIMARY KEY,
    since      timestamptz NOT NULL DEFAULT now()
);

CREATE FUNCTION cairn.note_orphan() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO cairn.orphans VALUES (OLD.bucket_key) ON CONFLICT (bucket_key) DO UPDATE SET since = now();
    RETURN NULL;
END $$;
CREATE TRIGGER deleted AFTER DELETE ON cairn.objects
    FOR EACH ROW WHEN (OLD.bucket_key IS NOT NULL) EXECUTE FUNCTION cairn.note_orphan();
CREATE TRIGGER replaced AFTER UPDATE OF bucket_key ON cairn.objects
    FOR EACH ROW WHEN (OLD.bucket_key IS NOT NULL AND OLD.bucket_key IS DISTINCT FROM NEW.bucket_key) EXECUTE FUNCTION cairn.note_orphan();
