-- The slowest instance of each span, by how far it is above the median.
-- The parts of a task that was suspended count as one instance.
WITH instances AS (
    SELECT stream, kind, name, file, line, module, module_offset, rank, MIN(start_ns) AS start_ns, SUM(duration_ns) AS duration_ns
    FROM spans
    GROUP BY stream, kind, name, file, line, module, module_offset, rank, process, id,
             CASE WHEN suspended OR resumed THEN 0 ELSE start_ns END
)
SELECT stream, kind, name, file, line,
       COUNT(*) AS count,
       CAST(MEDIAN(duration_ns) AS BIGINT) AS median_ns,
       MAX(duration_ns) AS max_ns,
       MAX_BY(rank, duration_ns) AS slowest_rank,
       MAX_BY(start_ns, duration_ns) AS slowest_start_ns
FROM instances
GROUP BY stream, kind, name, file, line, module, module_offset
ORDER BY max_ns - median_ns DESC
LIMIT 100
