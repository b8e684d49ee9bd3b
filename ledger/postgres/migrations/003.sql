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
