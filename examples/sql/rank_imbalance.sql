-- Each span's total time over the ranks, by how far the slowest is above the mean.
-- A rank that never ran a span counts with no time.
WITH job AS (
    SELECT COUNT(DISTINCT rank) AS ranks FROM processes
), per_rank AS (
    SELECT stream, kind, name, file, line, module, module_offset, rank, SUM(duration_ns) AS total_ns
    FROM spans
    WHERE rank IS NOT NULL
    GROUP BY stream, kind, name, file, line, module, module_offset, rank
)
SELECT stream, kind, name, file, line,
       CASE WHEN COUNT(*) < ranks THEN 0 ELSE MIN(total_ns) END AS min_ns,
       CAST(FLOOR(SUM(total_ns) / ranks) AS BIGINT) AS mean_ns,
       MAX(total_ns) AS max_ns,
       MAX_BY(rank, total_ns) AS slowest_rank
FROM per_rank CROSS JOIN job
GROUP BY stream, kind, name, file, line, module, module_offset, ranks
ORDER BY max_ns - mean_ns DESC
LIMIT 100
