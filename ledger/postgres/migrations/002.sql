-- How many transactions an account has signed. Only its changes matter, so
-- books from before this column may start it at zero.
ALTER TABLE wakepurse.usage ADD COLUMN attempts bigint NOT NULL DEFAULT 0;
