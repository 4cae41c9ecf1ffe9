-- The spans with the most self time, as in `weft report`.
SELECT stream, kind, name, file, line,
       COUNT(CASE WHEN NOT suspended THEN 1 END) AS count,
       SUM(duration_ns) AS total_ns,
       SUM(self_ns) AS self_ns
FROM spans
GROUP BY stream, kind, name, file, line, module, module_offset
ORDER BY self_ns DESC
LIMIT 100
