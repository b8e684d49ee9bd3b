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
