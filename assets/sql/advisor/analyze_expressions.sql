-- Statements that gather statistics for a table's index expressions and leave its columns' alone,
-- so that a change of plan is the index's doing and not that of a new sample.
SELECT format(
    'ALTER TABLE %%s %%s; ANALYZE %%1$s',
    attrelid::regclass, string_agg(format('ALTER %%I SET STATISTICS 0', attname), ', ')
)
FROM pg_attribute
WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
GROUP BY attrelid
