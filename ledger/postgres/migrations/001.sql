-- The ledger, byte for byte as a file would hold it, less the newlines.
CREATE TABLE wakepurse.ledger_lines (
    number bigint PRIMARY KEY,
    id     text,
    line   bytea NOT NULL
);
CREATE INDEX ON wakepurse.ledger_lines (id, number) WHERE id IS NOT NULL;

-- The sums and open faults of those lines, changed in the same transaction, so
-- that the guard never reads the lines. An empty source is the whole wallet.
CREATE TABLE wakepurse.ledger_totals (
    wallet text,
    source text,
    net    numeric NOT NULL,
    PRIMARY KEY (wallet, source)
) WITH (fillfactor = 50);

CREATE TABLE wakepurse.ledger_faults (
    line   bigint PRIMARY KEY,
    wallet text NOT NULL,
    fault  bytea NOT NULL
);
CREATE INDEX ON wakepurse.ledger_faults (wallet, line);

CREATE TABLE wakepurse.ubi_lines (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    line   bytea NOT NULL
);

-- The switch is on while this has its one row.
CREATE TABLE wakepurse.kill_switch (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    note     bytea NOT NULL
);

-- The present state of each hold and memo, as a line of the spend journal.
CREATE TABLE wakepurse.records (
    account    text COLLATE "C",
    is_memo    boolean,
    key        text COLLATE "C",
    position   bigint GENERATED ALWAYS AS IDENTITY,
    unfinished boolean NOT NULL,
    line       bytea NOT NULL,
    PRIMARY KEY (account, is_memo, key)
);
CREATE INDEX ON wakepurse.records (account) WHERE unfinished;
CREATE INDEX ON wakepurse.records (position);

-- What the holds add up to. An empty source is the whole account.
CREATE TABLE wakepurse.usage (
    account    text COLLATE "C",
    source     text COLLATE "C",
    held       numeric NOT NULL,
    paid       numeric NOT NULL,
    floating   numeric NOT NULL,
    spent      numeric NOT NULL,
    next_nonce numeric NOT NULL,
    PRIMARY KEY (account, source)
) WITH (fillfactor = 10);

-- All that an account had spent for good by each moment. A window's sum is
-- usage.spent less one row of this.
CREATE TABLE wakepurse.spent (
    account text COLLATE "C",
    at      timestamptz,
    total   numeric NOT NULL,
    PRIMARY KEY (account, at)
);
