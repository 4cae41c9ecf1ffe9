-- The slowest instance of each span, by how far it is above the median.
-- The parts of a task that was suspended count as one instance. A run of MPI's polls
-- counts as so many of their mean length, but only once in the median.
WITH parts AS (
    SELECT *, COALESCE(CASE WHEN stream = 'mpi' THEN TRY_CAST(REGEXP_EXTRACT(attrs, '"calls":([0-9]+)', 1) AS BIGINT) END, 1) AS calls
    FROM spans
), instances AS (
    SELECT stream, kind, name, file, line, module, module_offset, rank, calls,
           MIN(start_ns) AS start_ns, CAST(FLOOR(SUM(duration_ns) / calls) AS BIGINT) AS duration_ns
    FROM parts
    GROUP BY stream, kind, name, file, line, module, module_offset, rank, process, id, calls,
             CASE WHEN suspended OR resumed THEN 0 ELSE start_ns END
)
SELECT stream, kind, name, file, line,
       CAST(SUM(calls) AS BIGINT) AS count,
       CAST(MEDIAN(duration_ns) AS BIGINT) AS median_ns,
       MAX(duration_ns) AS max_ns,
       MAX_BY(rank, duration_ns) AS slowest_rank,
       MAX_BY(start_ns, duration_ns) AS slowest_start_ns
FROM instances
GROUP BY stream, kind, name, file, line, module, module_offset
ORDER BY max_ns - median_ns DESC
LIMIT 100
