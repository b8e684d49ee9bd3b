-- A row for each import that began. The one that succeeds deletes them all.
CREATE TABLE wakepurse.unfinished_imports (
    id    bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    began timestamptz NOT NULL DEFAULT now()
);

-- Until then the database looks like new books, which would pay everything
-- again. So whatever asks about money, or records it, calls this.
CREATE FUNCTION wakepurse.require_books() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF EXISTS (SELECT FROM wakepurse.unfinished_imports) THEN
        RAISE 'an import into it began and has not ended: run that import again, on the machine that has the files';
    END IF;
    RETURN true;
END
$$;

-- The index of the UBI ledger: a digest of each key of each line. A failed insert
-- leaves a gap in the numbers, so ordinal is the line's place as in a file.
CREATE TABLE wakepurse.ubi_keys (
    key     bytea,
    number  bigint,
    ordinal bigint NOT NULL,
    PRIMARY KEY (key, number)
);

-- Its one row has the last line that is in the index, and how many are.
CREATE TABLE wakepurse.ubi_indexed (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    number   bigint NOT NULL,
    lines    bigint NOT NULL
);
INSERT INTO wakepurse.ubi_indexed (number, lines) VALUES (0, 0);

-- Whatever is limited within a window is a scope: all that an account spends,
-- its part for one payee or source, a wallet's losses. This is each scope's total,
-- with the amounts that have no date and so count in every window.
CREATE TABLE wakepurse.scope_totals (
    owner text COLLATE "C",
    scope text COLLATE "C",
    total numeric NOT NULL,
    PRIMARY KEY (owner, scope)
) WITH (fillfactor = 20);

-- A scope's amount at each moment, and the sum of those up to and including it.
-- A window's sum is the scope's total less one row of this.
CREATE TABLE wakepurse.running_totals (
    owner  text COLLATE "C",
    scope  text COLLATE "C",
    at     timestamptz,
    amount numeric NOT NULL,
    total  numeric NOT NULL,
    PRIMARY KEY (owner, scope, at)
);

-- Those two take the place of these, and countHistory fills them from the lines
-- and records. A process of an earlier release that still runs would not keep
-- them, so its spending must fail, and with these gone it does.
ALTER TABLE wakepurse.usage DROP COLUMN floating, DROP COLUMN spent;
DROP TABLE wakepurse.spent;
LOCK wakepurse.ledger_lines IN SHARE MODE;
