-- The spans with the most self time, as in `weft report`.
-- One span of MPI's may stand for a run of polls.
SELECT stream, kind, name, file, line,
       CAST(SUM(CASE WHEN suspended THEN 0
                     WHEN stream = 'mpi' THEN COALESCE(TRY_CAST(REGEXP_EXTRACT(attrs, '"calls":([0-9]+)', 1) AS BIGINT), 1)
                     ELSE 1 END) AS BIGINT) AS count,
       SUM(duration_ns) AS total_ns,
       SUM(self_ns) AS self_ns
FROM spans
GROUP BY stream, kind, name, file, line, module, module_offset
ORDER BY self_ns DESC
LIMIT 100
